//== case: a cast becomes an argument of the callers too
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  %0 = "builtin.unrealized_conversion_cast"() : () -> i8
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
"func.func"() <{function_type = () -> (), sym_name = "g"}> ({
  "func.call"() <{callee = @f}> : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
"func.func"() <{function_type = (i8) -> (), sym_name = "g"}> ({
^bb1(%1: i8):
  "func.call"(%1) <{callee = @f}> : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
