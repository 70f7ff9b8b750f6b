// RUN: iree-compile --iree-hal-target-device=metal --iree-opt-data-tiling %s
func.func @merge_heads(%heads: tensor<?x4x?x32xf32>, %scale: tensor<?x128xf32>) -> tensor<?x128xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %weights = arith.constant dense_resource<weights> : tensor<128x128xf32>
  %batch = tensor.dim %heads, %c0 : tensor<?x4x?x32xf32>
  %length = tensor.dim %heads, %c2 : tensor<?x4x?x32xf32>
  %moved = tensor.empty(%batch, %length) : tensor<?x?x4x32xf32>
  %transposed = linalg.transpose ins(%heads : tensor<?x4x?x32xf32>) outs(%moved : tensor<?x?x4x32xf32>) permutation = [0, 2, 1, 3]
  %rows = tensor.collapse_shape %transposed [[0, 1], [2, 3]] : tensor<?x?x4x32xf32> into tensor<?x128xf32>
  %count = tensor.dim %rows, %c0 : tensor<?x128xf32>
  %empty = tensor.empty(%count) : tensor<?x128xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x128xf32>) -> tensor<?x128xf32>
  %product = linalg.matmul ins(%rows, %weights : tensor<?x128xf32>, tensor<128x128xf32>) outs(%zeros : tensor<?x128xf32>) -> tensor<?x128xf32>
  %scaled = arith.mulf %product, %scale : tensor<?x128xf32>
  %result = math.tanh %scaled : tensor<?x128xf32>
  return %result : tensor<?x128xf32>
}
