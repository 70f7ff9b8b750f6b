//== case: a branch becomes a return
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "cf.br"()[^bb0] : () -> ()
^bb0:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "func.return"() : () -> ()
^bb0:
  "func.return"() : () -> ()
}) : () -> ()
//== case: it returns an earlier value or a constant from further down
"func.func"() <{function_type = (i1) -> (i1, i8), sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.br"()[^bb1] : () -> ()
^bb1:
  %1 = "arith.constant"() <{value = 1 : i8}> : () -> i8
  %2, %3 = "d.use"(%1) : (i8) -> (i1, i8)
  "func.return"(%2, %3) : (i1, i8) -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> (i1, i8), sym_name = "f"}> ({
^bb0(%0: i1):
  %1 = "arith.constant"() <{value = 1 : i8}> : () -> i8
  "func.return"(%0, %1) : (i1, i8) -> ()
^bb1:
  %2, %3 = "d.use"(%1) : (i8) -> (i1, i8)
  "func.return"(%2, %3) : (i1, i8) -> ()
}) : () -> ()
//== case: a function that never returned returns its result
"func.func"() <{function_type = (i8) -> i8, sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.br"()[^bb1] : () -> ()
^bb1:
  "cf.br"()[^bb1] : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> i8, sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.br"()[^bb1] : () -> ()
^bb1:
  "func.return"(%0) : (i8) -> ()
}) : () -> ()
