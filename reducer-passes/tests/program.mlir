#map = affine_map<(d0) -> (d0 + 1)>
#map1 = affine_map<() -> (0)>
"builtin.module"() ({
  "memref.global"() <{initial_value = dense_resource<blob> : tensor<2xi32>, sym_name = "g", sym_visibility = "private", type = memref<2xi32>}> : () -> ()
  "func.func"() <{arg_attrs = [{llvm.noundef}], function_type = (i32) -> i32, res_attrs = [{llvm.signext}], sym_name = "d", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (i1, i32, memref<?xf32>, index) -> i32, sym_name = "f"}> ({
  ^bb0(%arg0: i1, %arg1: i32, %arg2: memref<?xf32>, %arg3: index):
    "cf.cond_br"(%arg0, %arg1)[^bb1, ^bb2] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, i32) -> ()
  ^bb1(%0: i32):  // 2 preds: ^bb0, ^bb1
    "cf.switch"(%arg1, %0)[^bb2, ^bb1, ^bb2] <{case_operand_segments = array<i32: 1, 0>, case_values = dense<[1, 2]> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 0, 1>}> : (i32, i32) -> ()
  ^bb2:  // 3 preds: ^bb0, ^bb1, ^bb1
    %1:2 = "scf.for"(%arg3, %arg3, %arg3, %arg1, %arg1) ({
    ^bb0(%arg6: index, %arg7: i32, %arg8: i32):
      "scf.yield"(%arg8, %arg7) : (i32, i32) -> ()
    }) : (index, index, index, i32, i32) -> (i32, i32)
    %2 = "affine.for"(%arg3, %arg1) <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 1, 1>, step = 1 : index, upperBoundMap = #map}> ({
    ^bb0(%arg4: index, %arg5: i32):
      %5 = "affine.load"(%arg2, %arg4) <{map = #map}> : (memref<?xf32>, index) -> f32
      "affine.yield"(%arg5) : (i32) -> ()
    }) : (index, i32) -> i32
    %3 = "memref.subview"(%arg2, %arg3) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}> : (memref<?xf32>, index) -> memref<2xf32, strided<[1], offset: ?>>
    %4 = "func.call"(%1#1) <{callee = @d}> : (i32) -> i32
    "scf.if"(%arg0) ({
      "scf.yield"() : () -> ()
    }, {
    }) : (i1) -> ()
    "func.return"(%4) : (i32) -> ()
  }) : () -> ()
}) : () -> ()

{-#
  dialect_resources: {
    builtin: {
      blob: "0x040000000100000002000000"
    }
  }
#-}

