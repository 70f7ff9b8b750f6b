//== case: keeps the operands of the side taken
"func.func"() <{function_type = (i1, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i1, %1: i8):
  "cf.cond_br"(%0, %0, %1)[^bb1, ^bb2] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, i1, i8) -> ()
^bb1(%2: i1):
  "func.return"() : () -> ()
^bb2(%3: i8):
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i1, %1: i8):
  "cf.br"(%0)[^bb1] : (i1) -> ()
^bb1(%2: i1):
  "func.return"() : () -> ()
^bb2(%3: i8):
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i1, %1: i8):
  "cf.br"(%1)[^bb1] : (i8) -> ()
^bb2(%2: i1):
  "func.return"() : () -> ()
^bb1(%3: i8):
  "func.return"() : () -> ()
}) : () -> ()
