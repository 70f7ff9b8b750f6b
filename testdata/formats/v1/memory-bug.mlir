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
// frame: mlir::verify
// cause: use after free
// misused-in: mlir::arith::NegFOp::verifyInvariantsImpl
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x2ffa8a0
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x2ff8e30
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x6149730
// misused-in: mlir::verify
// freed-in: mlir::scf::forallToForLoop
// freed-in: ? libMLIR.so.22.1@940fb0a7+0x513eea0
// freed-in: ? libMLIR.so.22.1@940fb0a7+0x513ed20
func.func @f(%arg0: tensor<1xf32>) {
  %0 = scf.forall (%arg1) in (1) shared_outs(%arg2 = %arg0) -> (tensor<1xf32>) {
    scf.forall.in_parallel {
    }
  }
  %1 = arith.negf %0 : tensor<1xf32>
  return
}
