//== case: an argument goes with its attributes and operands
"llvm.func"() <{arg_attrs = [{a}, {b}], function_type = !llvm.func<void (i1, i8)>, sym_name = "g"}> ({
}) : () -> ()
"func.func"() <{function_type = (i1, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i1, %1: i8):
  "llvm.call"(%0, %1) <{callee = @g}> : (i1, i8) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"llvm.func"() <{arg_attrs = [{a}], function_type = !llvm.func<void (i1)>, sym_name = "g"}> ({
}) : () -> ()
"func.func"() <{function_type = (i1, i8) -> (), sym_name = "f"}> ({
^bb0(%0: i1, %1: i8):
  "llvm.call"(%0) <{callee = @g}> : (i1) -> ()
  "func.return"() : () -> ()
}) : () -> ()
