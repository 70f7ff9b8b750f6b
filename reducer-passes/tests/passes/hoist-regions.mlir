//== case: a loop gives way to its body
"func.func"() <{function_type = (index, i8) -> (), sym_name = "f"}> ({
^bb0(%0: index, %1: i8):
  %2 = "d.for"(%0, %1) ({
  ^bb1(%3: index, %4: i8):
    %5 = "d.step"(%3, %4) : (index, i8) -> i8
    "d.yield"(%5) : (i8) -> ()
  }) : (index, i8) -> i8
  "d.use"(%2) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (index, i8) -> (), sym_name = "f"}> ({
^bb0(%0: index, %1: i8):
  %2 = "d.step"(%0, %1) : (index, i8) -> i8
  "d.use"(%2) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
