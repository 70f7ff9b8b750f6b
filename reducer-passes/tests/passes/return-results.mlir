//== case: a use gives way to a return
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  %0 = "d.make"() : () -> i8
  "d.use"(%0) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> i8, sym_name = "f"}> ({
  %0 = "d.make"() : () -> i8
  "func.return"(%0) : (i8) -> ()
}) : () -> ()
//== case: a branch gives way to a return
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  %0 = "d.make"() : () -> i1
  "d.fork"(%0)[^bb0, ^bb0] : (i1) -> ()
^bb0:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> i1, sym_name = "f"}> ({
  %0 = "d.make"() : () -> i1
  "func.return"(%0) : (i1) -> ()
}) : () -> ()
//== case: a branch gives way to a return
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.br"(%0)[^bb1] : (i1) -> ()
^bb1(%1: i1):
  %2 = "d.make"() : () -> i1
  "cf.br"(%2)[^bb1] : (i1) -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> i1, sym_name = "f"}> ({
^bb0(%0: i1):
  "cf.br"(%0)[^bb1] : (i1) -> ()
^bb1(%1: i1):
  %2 = "d.make"() : () -> i1
  "func.return"(%2) : (i1) -> ()
}) : () -> ()
//== case: another return gives an earlier value
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "d.fork"()[^bb1, ^bb2] : () -> ()
^bb1:
  %1 = "d.make"() : () -> i1
  "cf.br"(%1)[^bb3] : (i1) -> ()
^bb2:
  "func.return"() : () -> ()
^bb3(%2: i1):
  "cf.br"()[^bb1] : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> i1, sym_name = "f"}> ({
^bb0(%0: i1):
  "d.fork"()[^bb1, ^bb2] : () -> ()
^bb1:
  %1 = "d.make"() : () -> i1
  "func.return"(%1) : (i1) -> ()
^bb2:
  "func.return"(%0) : (i1) -> ()
^bb3(%2: i1):
  "cf.br"()[^bb1] : () -> ()
}) : () -> ()
//== case: a yield gives way to a return
"func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  %0 = "d.loop"() ({
    %1 = "d.make"() : () -> i8
    "d.yield"(%1) : (i8) -> ()
  }) : () -> i8
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = () -> i8, sym_name = "f"}> ({
  %0 = "d.make"() : () -> i8
  "func.return"(%0) : (i8) -> ()
}) : () -> ()
