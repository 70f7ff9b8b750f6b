//== case: an argument gives way to a result
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1 = "d.make"() : () -> i8
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  %0 = "d.make"() : () -> i8
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
