// RUN: mlir-opt-22 --scf-forall-to-for %s
// mlir-crash-format: 1
// kind: signal
// signal: SIGSEGV
// stage: pass
// rate: 6/6
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// frame: ? libMLIR.so.22.1@940fb0a7+0x28af950
// frame: ? libMLIR.so.22.1@940fb0a7+0x2f283b0
// frame: mlir::arith::NegFOp::verifyInvariantsImpl
// frame: ? libMLIR.so.22.1@940fb0a7+0x2ffa8a0
// frame: ? libMLIR.so.22.1@940fb0a7+0x2ff8e30
// frame: ? libMLIR.so.22.1@940fb0a7+0x6149730
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c2d0
// frame: ? libMLIR.so.22.1@940fb0a7+0x614bc40
// frame: ? libMLIR.so.22.1@940fb0a7+0x614bb80
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c060
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c1d0
// cause: use after free
// misused-in: mlir::arith::NegFOp::verifyInvariantsImpl
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x2ffa8a0
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x2ff8e30
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x6149730
// misused-in: mlir::verify
// freed-in: mlir::scf::forallToForLoop
// freed-in: ? libMLIR.so.22.1@940fb0a7+0x513eea0
// freed-in: ? libMLIR.so.22.1@940fb0a7+0x513ed20
func.func private @f(%arg0: index, %arg1: f32, %arg2: f32, %arg3: memref<?xi32>, %arg4: i32, %arg5: memref<32x3xi64>, %arg6: i32, %arg7: i32, %arg8: i1, %arg9: memref<16x2xi64>, %arg10: vector<1x8xi16>, %arg11: i1, %arg12: i64, %arg13: i64, %arg14: tensor<4xf16>, %arg15: i64, %arg16: memref<16x2xi64>, %arg17: tensor<3x?xf64>, %arg18: f32, %arg19: i16, %arg20: tensor<3x?xf16>, %arg21: vector<1x2xi64>, %arg22: f64, %arg23: index, %arg24: i32, %arg25: vector<1xi16>, %arg26: vector<8xi64>, %arg27: tensor<3x?xf64>, %arg28: tensor<3x2xf64>) {
  %0 = scf.forall (%arg29) in (16) shared_outs(%arg30 = %arg17) -> (tensor<3x?xf64>) {
    scf.forall.in_parallel {
    }
  }
  %1 = arith.negf %0 : tensor<3x?xf64>
  return
}
