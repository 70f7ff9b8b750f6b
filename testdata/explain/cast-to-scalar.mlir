func.func @scale(%m: memref<64xf32>, %k: f32) {
  affine.for %i = 0 to 64 {
    %v = affine.load %m[%i] : memref<64xf32>
    %w = arith.mulf %v, %k : f32
    affine.store %w, %m[%i] : memref<64xf32>
  }
  return
}
func.func @main(%a: tensor<2x3xi8>, %b: tensor<2x3xi8>) -> tensor<f32> {
  %sum = tosa.add %a, %b : (tensor<2x3xi8>, tensor<2x3xi8>) -> tensor<2x3xi8>
  %scalar = tosa.cast %sum : (tensor<2x3xi8>) -> tensor<f32>
  %result = tosa.exp %scalar : (tensor<f32>) -> tensor<f32>
  return %result : tensor<f32>
}
