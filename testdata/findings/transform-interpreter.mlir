// RUN: mlir-opt-19 --transform-interpreter %s
// A schedule that tiles a matrix product. The interpreter crashes on the operation in it that is no transform.
// This is LLVM issue 118456: it crashes on 19 and on 22.
#identity = affine_map<(i, j) -> (i, j)>

func.func @product(%a: tensor<32x16xf32>, %b: tensor<16x32xf32>) -> tensor<32x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x32xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x32xf32>) -> tensor<32x32xf32>
  %c = linalg.matmul ins(%a, %b : tensor<32x16xf32>, tensor<16x32xf32>) outs(%init : tensor<32x32xf32>) -> tensor<32x32xf32>
  %rectified = linalg.generic {indexing_maps = [#identity, #identity], iterator_types = ["parallel", "parallel"]}
      ins(%c : tensor<32x32xf32>) outs(%empty : tensor<32x32xf32>) {
  ^bb0(%x: f32, %unused: f32):
    %y = arith.maximumf %x, %zero : f32
    linalg.yield %y : f32
  } -> tensor<32x32xf32>
  return %rectified : tensor<32x32xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @clean_up(%function: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %function {
      transform.apply_patterns.canonicalization
    } : !transform.any_op
    transform.apply_cse to %function : !transform.any_op
    transform.yield
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %function : (!transform.any_op) -> !transform.any_op
    %tile_size = arith.constant 8 : index
    %tiled, %loops:2 = transform.structured.tile_using_for %matmul tile_sizes [8, 8]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.include @clean_up failures(propagate) (%function) : (!transform.any_op) -> ()
    transform.yield
  }
}
