//== case: a map keeps one result
affine_map<(d0) -> (d0, 1, 2)>
//== round 1 gives
affine_map<(d0) -> (d0)>
//== case: a dense constant keeps its elements
{x = dense<[[1, 2], [3, 4]]>, y = [5]}
//== an edit gives
{x = dense<[[1, 2], [3, 4]]>, y = []}
//== case: attribute items leave operands alone
f(%a, %b) {x = [1, 2]}
//== an edit gives
f(%a, %b) {x = [2]}
//== an edit gives
f(%a, %b) {x = [1]}
