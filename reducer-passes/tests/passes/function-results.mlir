//== case: a result goes with its returns
"func.func"() <{function_type = (i8) -> i8, sym_name = "f"}> ({
^bb0(%0: i8):
  "func.return"(%0) : (i8) -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "func.return"() : () -> ()
}) : () -> ()
