//== case: offers parts of an expression
affine_map<(d0)[s0] -> (d0, (d0 + s0) mod 8)>
//== an edit gives
affine_map<(d0)[s0] -> (d0, 0)>
//== an edit gives
affine_map<(d0)[s0] -> (d0, d0)>
//== an edit gives
affine_map<(d0)[s0] -> (d0, s0)>
//== an edit gives
affine_map<(d0)[s0] -> (d0, (d0 + s0))>
//== an edit gives
affine_map<(d0)[s0] -> (d0, 8)>
//== case: keeps the comparison of a constraint
affine_set<(d0) : (d0 * 2 >= 0, d0 - 1 == 0)>
//== round 1 gives
affine_set<(d0) : (d0 >= 0, d0 == 0)>
