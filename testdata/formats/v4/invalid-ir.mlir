// RUN: mlir-opt-22 --remove-dead-values %s
// mlir-crash-format: 4
// kind: invalid-ir
// message: null operand found
// stage: pass
// rate: 6/6
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// pass: remove-dead-values
// mlir-crash-checksum: cfab4468
func.func @f(%arg0: i32) {
  return
}
%c1_i32 = arith.constant 1 : i32
func.call @f(%c1_i32) : (i32) -> ()
