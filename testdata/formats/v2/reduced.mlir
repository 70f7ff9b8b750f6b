// RUN: env MLIR_CRASH_TOOL=mlir-opt-22 ./test.sh %s
// mlir-crash-format: 2
// kind: script
// message: the test exits 0
// name: arithmetic.mlir
// rate: 6/6
// timeout: 300
func.func @f(%arg0: i32) -> i32 {
  %0 = arith.muli %arg0, %arg0 : i32
  return %0 : i32
}
