//== case: raw lines ignore brackets
{
}
//== an edit gives
}
//== an edit gives
{
