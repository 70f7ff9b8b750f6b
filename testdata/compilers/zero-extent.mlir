func.func @row(%matrix: memref<3x0xi32>, %i: index, %n: i32) -> (vector<4xi32>, i32) {
  %twice = arith.addi %n, %n : i32
  %square = arith.muli %twice, %twice : i32
  %row = vector.load %matrix[%i, %i] : memref<3x0xi32>, vector<4xi32>
  func.return %row, %square : vector<4xi32>, i32
}
