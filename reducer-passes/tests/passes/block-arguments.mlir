//== case: an argument goes with its operands and segments
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.cond_br"(%0, %0, %0)[^bb1, ^bb1] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, i1, i1) -> ()
^bb1(%1: i1):
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.cond_br"(%0)[^bb1, ^bb1] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
