//== case: a loop becomes straight code
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.br"(%0)[^bb1] : (i1) -> ()
^bb1(%1: i1):
  "cf.cond_br"(%1)[^bb2, ^bb3] : (i1) -> ()
^bb2:
  "d.use"(%1) : (i1) -> ()
  "cf.br"(%1)[^bb1] : (i1) -> ()
^bb3:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "d.use"(%0) : (i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
