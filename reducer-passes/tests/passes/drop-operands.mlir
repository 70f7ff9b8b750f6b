//== case: segment sizes follow
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1 = "d.op"(%0, %0) {operand_segment_sizes = array<i32: 1, 1>} : (i8, i8) -> i8
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  %1 = "d.op"(%0) {operand_segment_sizes = array<i32: 1, 0>} : (i8) -> i8
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "d.op"(%0, %0) {operand_segment_sizes = array<i32: 1, 1>} : (i8, i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: a loop keeps its bounds
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^entry(%n: index):
"d.parallel"(%n, %n, %n) ({ ^b(%i: index): }) : (index, index, index) -> ()
"func.return"() : () -> ()
}) : () -> ()
//== has no edit
//== case: an affine loop loses a dimension
"d.parallel"() <{upperBoundsGroups = dense<1> : tensor<2xi32>, upperBoundsMap = affine_map<() -> (3, 5)>}> ({
^bb0(%0: index, %1: index):
}) : () -> ()
//== offers
"d.parallel"() <{upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = affine_map<() -> (3)>}> ({
^bb0(%0: index):
}) : () -> ()
//== case: a loop loses a dimension
"d.forall"() <{ub = array<i64: 3, 5>}> ({
^bb0(%0: index, %1: index):
}) : () -> ()
//== offers
"d.forall"() <{ub = array<i64: 5>}> ({
^bb0(%0: index):
}) : () -> ()
