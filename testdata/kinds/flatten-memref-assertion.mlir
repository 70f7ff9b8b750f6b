// RUN: mlir-opt-22a --flatten-memref %s
func.func @corner(%grid: memref<8x8xf32>, %row: index) -> vector<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %tile = vector.transfer_read %grid[%row, %row], %zero {in_bounds = [true, true]} : memref<8x8xf32>, vector<2x2xf32>
  %twice = arith.addf %tile, %tile : vector<2x2xf32>
  return %twice : vector<2x2xf32>
}
