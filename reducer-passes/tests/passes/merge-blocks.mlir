//== case: dead code comes to life
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "func.return"() : () -> ()
^bb0:
  "d.op"() : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "d.op"() : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: two exits become one
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "d.fork"()[^bb0, ^bb1] : () -> ()
^bb0:
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "d.fork"()[^bb0, ^bb0] : () -> ()
^bb0:
  "func.return"() : () -> ()
}) : () -> ()
//== case: merges and bypasses
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.br"(%0)[^bb1] : (i1) -> ()
^bb1(%1: i1):
  "d.use"(%1) : (i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "d.use"(%0) : (i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: merges and bypasses
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "d.fork"()[^bb0, ^bb1] : () -> ()
^bb0:
  "cf.br"()[^bb1] : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "d.fork"()[^bb0, ^bb0] : () -> ()
^bb0:
  "func.return"() : () -> ()
}) : () -> ()
