//== case: a successor goes with its value and operands
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.switch"(%0, %0)[^bb1, ^bb2, ^bb1] <{case_operand_segments = array<i32: 1, 0>, case_values = dense<[3, 5]> : vector<2xi8>}> : (i8, i8) -> ()
^bb2(%1: i8):
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.switch"(%0, %0)[^bb1, ^bb2] <{case_operand_segments = array<i32: 1>, case_values = dense<[3]> : vector<1xi8>}> : (i8, i8) -> ()
^bb2(%1: i8):
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.switch"(%0)[^bb1, ^bb1] <{case_operand_segments = array<i32: 0>, case_values = dense<[5]> : vector<1xi8>}> : (i8) -> ()
^bb2(%1: i8):
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== case: a successor goes with its value and operands
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.switch"(%0, %0)[^bb1, ^bb2, ^bb1] <{case_operand_segments = array<i32: 1, 0>, case_values = dense<1> : vector<2xi8>}> : (i8, i8) -> ()
^bb2(%1: i8):
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.switch"(%0, %0)[^bb1, ^bb2] <{case_operand_segments = array<i32: 1>, case_values = dense<1> : vector<1xi8>}> : (i8, i8) -> ()
^bb2(%1: i8):
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (i8) -> (), sym_name = "f"}> ({
^bb0(%0: i8):
  "cf.switch"(%0)[^bb1, ^bb1] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi8>}> : (i8) -> ()
^bb2(%1: i8):
  "func.return"() : () -> ()
^bb1:
  "func.return"() : () -> ()
}) : () -> ()
//== case: a case goes with its value
"d.switch"() <{cases = array<i64: 3, 5>}> ({
  "d.default"() : () -> ()
}, {
  "d.a"() : () -> ()
}, {
  "d.b"() : () -> ()
}) : () -> ()
//== offers
"d.switch"() <{cases = array<i64: 5>}> ({
  "d.default"() : () -> ()
}, {
  "d.b"() : () -> ()
}) : () -> ()
