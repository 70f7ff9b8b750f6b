//== case: an input goes with its operand
#m = affine_map<(d0)[s0] -> (d0 + s0)>
"func.func"() <{function_type = (i8, index, i1) -> (), sym_name = "f"}> ({
^bb0(%0: i8, %1: index, %2: i1):
  "d.load"(%0, %1, %2) <{map = #m}> : (i8, index, i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8, index, i1) -> (), sym_name = "f"}> ({
^bb0(%0: i8, %1: index, %2: i1):
  "d.load"(%0, %2) <{map = affine_map<()[s0] -> (0 + s0)>}> : (i8, i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
