//== case: drops a dead loop
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "func.return"() : () -> ()
^bb0:
  "cf.br"()[^bb0] : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  "func.return"() : () -> ()
}) : () -> ()
