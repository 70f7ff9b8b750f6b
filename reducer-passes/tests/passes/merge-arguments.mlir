//== case: merges arguments of one type
"func.func"() <{function_type = (i8, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8, %1: i8):
  "d.use"(%0, %1) : (i8, i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "d.use"(%0, %0) : (i8, i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
