// RUN: mlir-opt-19 --convert-vector-to-gpu %s
// A quantized dense layer. The pass crashes on a widening that feeds a contraction, if no transfer read feeds it.
// This is LLVM issue 107967: it crashes on 19, and not on 16 or 22.
#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#out = affine_map<(m, n, k) -> (m, n)>

memref.global "private" constant @bias : memref<8xi32> = dense<[3, -1, 4, -1, 5, -9, 2, 6]>

func.func private @report(index, i32)

func.func private @clamp(%tile: vector<8x8xi32>, %limit: i32) -> vector<8x8xi32> {
  %zero = arith.constant dense<0> : vector<8x8xi32>
  %ceiling = vector.broadcast %limit : i32 to vector<8x8xi32>
  %positive = arith.maxsi %tile, %zero : vector<8x8xi32>
  %clamped = arith.minsi %positive, %ceiling : vector<8x8xi32>
  return %clamped : vector<8x8xi32>
}

func.func private @checksum(%result: memref<64x8xi32>, %rows: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant 17 : i32
  %prime = arith.constant 31 : i32
  %sum = scf.for %row = %c0 to %rows step %c1 iter_args(%hash = %seed) -> i32 {
    %first = memref.load %result[%row, %c0] : memref<64x8xi32>
    %scaled = arith.muli %hash, %prime : i32
    %mixed = arith.addi %scaled, %first : i32
    scf.yield %mixed : i32
  }
  return %sum : i32
}

func.func @dense_layer(%pixels: memref<64x16xi8>, %weights: memref<16x8xi8>, %result: memref<64x8xi32>, %verbose: i1) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %pad = arith.constant 0 : i8
  %pad32 = arith.constant 0 : i32
  %limit = arith.constant 255 : i32
  %offset = arith.constant dense<128> : vector<8x16xi8>
  %table = memref.get_global @bias : memref<8xi32>
  %row_bias = vector.transfer_read %table[%c0], %pad32 : memref<8xi32>, vector<8xi32>
  %bias = vector.broadcast %row_bias : vector<8xi32> to vector<8x8xi32>
  %w = vector.transfer_read %weights[%c0, %c0], %pad {in_bounds = [true, true]} : memref<16x8xi8>, vector<16x8xi8>
  %wide_w = arith.extsi %w : vector<16x8xi8> to vector<16x8xi32>
  scf.for %row = %c0 to %c64 step %c8 {
    %p = vector.transfer_read %pixels[%row, %c0], %pad {in_bounds = [true, true]} : memref<64x16xi8>, vector<8x16xi8>
    %shifted = arith.xori %p, %offset : vector<8x16xi8>
    %tile = func.call @accumulate(%shifted, %wide_w, %bias)
        : (vector<8x16xi8>, vector<16x8xi32>, vector<8x8xi32>) -> vector<8x8xi32>
    %active = func.call @clamp(%tile, %limit) : (vector<8x8xi32>, i32) -> vector<8x8xi32>
    vector.transfer_write %active, %result[%row, %c0] : vector<8x8xi32>, memref<64x8xi32>
    scf.if %verbose {
      %hash = func.call @checksum(%result, %row) : (memref<64x8xi32>, index) -> i32
      func.call @report(%row, %hash) : (index, i32) -> ()
    }
  }
  return
}

func.func private @accumulate(%p: vector<8x16xi8>, %w: vector<16x8xi32>, %bias: vector<8x8xi32>) -> vector<8x8xi32> {
  %wide_p = arith.extui %p : vector<8x16xi8> to vector<8x16xi32>
  %sum = vector.contract {indexing_maps = [#lhs, #rhs, #out], iterator_types = ["parallel", "parallel", "reduction"]}
      %wide_p, %w, %bias : vector<8x16xi32>, vector<16x8xi32> into vector<8x8xi32>
  return %sum : vector<8x8xi32>
}
