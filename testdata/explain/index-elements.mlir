// RUN: mlir-opt-22a --flatten-memref %s
func.func @f(%m: memref<2x4xindex>, %i: index) -> vector<4xindex> {
  %0 = vector.load %m[%i, %i] : memref<2x4xindex>, vector<4xindex>
  return %0 : vector<4xindex>
}
