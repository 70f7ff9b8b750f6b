// RUN: mlir-opt-22 --scf-forall-to-for %s
// mlir-crash-format: 1
// kind: signal
// signal: SIGSEGV
// stage: pass
// rate: 20/20
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// top: moves
// frame: mlir::AsmPrinter::Impl::printTypeImpl
// frame: mlir::OpAsmPrinter::printFunctionalType
// frame: ? libMLIR.so.22.1@940fb0a7+0x6074a30
// frame: ? libMLIR.so.22.1@940fb0a7+0x6074700
// frame: ? libMLIR.so.22.1@940fb0a7+0x6071670
// frame: mlir::Operation::print
// frame: mlir::Diagnostic::appendOp
// frame: mlir::Operation::emitError
// variant: mlir::OpTrait::impl::verifyIsIsolatedFromAbove < ? libMLIR.so.22.1@940fb0a7+0x3404990 < ? libMLIR.so.22.1@940fb0a7+0x3402290
func.func @g(%arg0: tensor<1xi32>, %arg1: index) -> tensor<1xi32> {
  %0 = scf.forall (%arg2) in (%arg1) shared_outs(%arg3 = %arg0) -> (tensor<1xi32>) {
    scf.forall.in_parallel {
    }
  }
  return %0 : tensor<1xi32>
}
