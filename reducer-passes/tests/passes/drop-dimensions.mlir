//== case: a dimension goes with its size and index
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%0: index):
  %1 = "d.alloc"(%0) : (index) -> memref<4x?xi8>
  "d.load"(%1, %0, %0) : (memref<4x?xi8>, index, index) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%0: index):
  %1 = "d.alloc"() : () -> memref<4xi8>
  "d.load"(%1, %0) : (memref<4xi8>, index) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%0: index):
  %1 = "d.alloc"(%0) : (index) -> memref<?xi8>
  "d.load"(%1, %0) : (memref<?xi8>, index) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
^bb0(%0: index):
  %1 = "d.alloc"() : () -> memref<4x1xi8>
  "d.load"(%1, %0, %0) : (memref<4x1xi8>, index, index) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== case: a rank goes with its offsets strides and permutations
"func.func"() <{function_type = (memref<4x8xi8>, index, tensor<3xi8>) -> (), sym_name = "f"}> ({
^bb0(%0: memref<4x8xi8>, %1: index, %2: tensor<3xi8>):
  %3 = "d.view"(%0, %1) {perm = array<i64: 1, 0>, static_offsets = array<i64: -9223372036854775808, 2>} : (memref<4x8xi8>, index) -> memref<2x3xi8, strided<[8, 1]>>
  "d.use"(%2) : (tensor<3xi8>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (memref<8xi8>, index, tensor<3xi8>) -> (), sym_name = "f"}> ({
^bb0(%0: memref<8xi8>, %1: index, %2: tensor<3xi8>):
  %3 = "d.view"(%0) {perm = array<i64: 0>, static_offsets = array<i64: 2>} : (memref<8xi8>) -> memref<3xi8, strided<[1]>>
  "d.use"(%2) : (tensor<3xi8>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
