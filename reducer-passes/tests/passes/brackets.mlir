//== case: empties drops and unwraps
x = [a]
//== an edit gives
x = []
//== an edit gives
x =
//== an edit gives
x = a
//== case: empties drops and unwraps
tuple<a>
//== an edit gives
tuple<>
//== an edit gives
tuple
//== an edit gives
a
