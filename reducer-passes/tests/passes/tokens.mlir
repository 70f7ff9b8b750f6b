//== case: drops runs and keeps the spacing
a = b
//== an edit gives

//== an edit gives
a
//== an edit gives
a =
//== an edit gives

//== an edit gives
b
//== an edit gives
a
//== an edit gives
= b
//== an edit gives
a b
//== an edit gives
a =
