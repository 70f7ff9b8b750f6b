//== case: drops operand argument yield and result
"func.func"() <{function_type = (index, i8) -> (), sym_name = "f"}> ({
^bb0(%0: index, %1: i8):
  %2, %3 = "d.for"(%0, %1, %0) <{operandSegmentSizes = array<i32: 1, 2>}> ({
  ^bb1(%4: index, %5: i8, %6: index):
    "d.yield"(%5, %4) : (i8, index) -> ()
  }) : (index, i8, index) -> (i8, index)
  "d.use"(%2) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (index, i8) -> (), sym_name = "f"}> ({
^bb0(%0: index, %1: i8):
  %2 = "d.for"(%0, %0) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb1(%3: index, %4: index):
    "d.yield"(%3) : (index) -> ()
  }) : (index, index) -> index
  "d.use"(%1) : (i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: a result goes with its reduction
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1, %2 = "d.par"() <{reductions = [3, 5]}> ({
    "d.yield"(%0, %0) : (i8, i8) -> ()
  }) : () -> (i8, i8)
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1 = "d.par"() <{reductions = [5]}> ({
    "d.yield"(%0) : (i8) -> ()
  }) : () -> i8
  "func.return"() : () -> ()
}) : () -> ()
//== case: a result goes with its reduction
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1 = "d.par"(%0) ({
    "d.reduce"(%0) ({
      "d.sum"() : () -> ()
    }) : (i8) -> ()
  }) : (i8) -> i8
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "d.par"() ({
    "d.reduce"() : () -> ()
  }) : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: a condition is not carried
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  %1 = "d.if"(%0) ({
    "d.yield"(%0) : (i1) -> ()
  }) : (i1) -> i1
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i1) -> (), sym_name = "f"}> ({
^bb0(%0: i1):
  "d.if"(%0) ({
    "d.yield"() : () -> ()
  }) : (i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
