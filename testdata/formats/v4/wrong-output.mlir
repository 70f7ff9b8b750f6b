// RUN: mlir-opt-22 %s --lower-affine --convert-scf-to-cf --convert-to-llvm | mlir-runner-22 -e main -entry-point-result=void -shared-libs=/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so > %t.reference
// RUN: mlir-opt-22 %s --pass-pipeline='builtin.module(func.func(affine-loop-invariant-code-motion))' | mlir-opt-22 --lower-affine --convert-scf-to-cf --convert-to-llvm | mlir-runner-22 -e main -entry-point-result=void -shared-libs=/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so > %t.suspect
// RUN: diff %t.reference %t.suspect
// mlir-crash-format: 4
// kind: wrong-output
// message: the program prints `1` in place of `0`
// rate: 6/6
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// manner: other-values
// prints: 0
func.func @main() {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %alloc = memref.alloc() : memref<i32>
  affine.store %c0_i32, %alloc[] : memref<i32>
  affine.for %arg0 = 1 to 1 {
    affine.store %c1_i32, %alloc[] : memref<i32>
  }
  %0 = affine.load %alloc[] : memref<i32>
  vector.print %0 : i32
  return
}
