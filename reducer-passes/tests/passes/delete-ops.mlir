//== case: a deleted value becomes an argument
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  %1 = "d.make"() : () -> i8
  "d.use"(%1) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i1, %1: i8):
  "d.use"(%1) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: outside a function it becomes a cast
%0 = "d.make"() : () -> i8
"d.use"(%0) : (i8) -> ()
//== offers
%0 = "builtin.unrealized_conversion_cast"() : () -> i8
"d.use"(%0) : (i8) -> ()
//== case: a function takes its calls along
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "func.return"() : () -> ()
}) : () -> ()
"func.func"() <{function_type = () -> (), sym_name = "g"}> ({
  "func.call"() <{callee = @f}> : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "g"}> ({
  "func.return"() : () -> ()
}) : () -> ()
