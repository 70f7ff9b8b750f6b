//== case: a result gives way to an operand or an earlier value
"func.func"() <{function_type = (i8, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8, %1: i8):
  %2 = "d.neg"(%1) : (i8) -> i8
  "d.use"(%2) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8, %1: i8):
  "d.use"(%1) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8, %1: i8):
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: a later block sees the values of the first
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.br"()[^bb1] : () -> ()
^bb1:
  %1 = "d.make"() : () -> i8
  "d.use"(%1) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.br"()[^bb1] : () -> ()
^bb1:
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
