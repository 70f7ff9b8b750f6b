// RUN: mlir-opt-22 --scf-forall-to-for %s
// mlir-crash-format: 1
// kind: signal
// signal: SIGSEGV
// stage: print
// rate: 20/20
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// top: moves
// frame: mlir::Block::getParent
// frame: mlir::OpTrait::impl::verifyIsIsolatedFromAbove
// frame: ? libMLIR.so.22.1@940fb0a7+0x3404990
// frame: ? libMLIR.so.22.1@940fb0a7+0x3402290
// frame: ? libMLIR.so.22.1@940fb0a7+0x6149730
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c2d0
// frame: ? libMLIR.so.22.1@940fb0a7+0x614bc40
// frame: ? libMLIR.so.22.1@940fb0a7+0x614bb80
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c060
// frame: ? libMLIR.so.22.1@940fb0a7+0x614c1d0
// cause: use after free
// misused-in: mlir::Value::getParentRegion
// misused-in: mlir::OpTrait::impl::verifyIsIsolatedFromAbove
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x3404990
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x3402290
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x6149730
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x614c2d0
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x614bc40
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x614bb80
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x614c060
// misused-in: ? libMLIR.so.22.1@940fb0a7+0x614c1d0
// freed-in: mlir::scf::forallToForLoop
// freed-in: ? libMLIR.so.22.1@940fb0a7+0x513eea0
// freed-in: ? libMLIR.so.22.1@940fb0a7+0x513ed20
func.func private @f(tensor<1xi32>)
func.func @g(%arg0: tensor<1xi32>, %arg1: index) {
  %0 = scf.forall (%arg2) in (%arg1) shared_outs(%arg3 = %arg0) -> (tensor<1xi32>) {
    scf.forall.in_parallel {
    }
  }
  call @f(%0) : (tensor<1xi32>) -> ()
  return
}
