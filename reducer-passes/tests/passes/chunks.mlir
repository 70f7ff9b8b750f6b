//== case: drops a chunk with its separator
a
// -----
b
//== an edit gives
// -----
b
//== an edit gives
a
//== case: drops a chunk with its separator
a
//== has no edit
