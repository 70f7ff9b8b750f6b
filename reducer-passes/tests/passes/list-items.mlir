//== case: drops an item with one comma
f(a, b c)
//== an edit gives
f(b c)
//== an edit gives
f(a)
