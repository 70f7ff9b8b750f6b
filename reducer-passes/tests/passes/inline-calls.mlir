//== case: the body replaces the call
"func.func"() <{function_type = (i8) -> i8, sym_name = "g"}> ({
^bb0(%0: i8):
  %1 = "d.neg"(%0) : (i8) -> i8
  "func.return"(%1) : (i8) -> ()
}) : () -> ()
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb1(%2: i8):
  %3 = "func.call"(%2) <{callee = @g}> : (i8) -> i8
  "d.use"(%3) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1 = "d.neg"(%0) : (i8) -> i8
  "d.use"(%1) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
