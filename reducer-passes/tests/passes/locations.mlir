//== case: drops uses and aliases
#l = loc("a":1:2)
f(%a: i8 loc(#l)) loc(fused[#l])
//== round 0 gives
f(%a: i8)
