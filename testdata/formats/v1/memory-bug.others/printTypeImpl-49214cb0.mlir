// RUN: mlir-opt-22 --scf-forall-to-for %s
// mlir-crash-format: 1
// kind: signal
// signal: SIGSEGV
// stage: print
// rate: 1/1
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// frame: mlir::AsmPrinter::Impl::printTypeImpl
// frame: mlir::OpAsmPrinter::printFunctionalType
// frame: ? libMLIR.so.22.1@940fb0a7+0x6074a30
// frame: ? libMLIR.so.22.1@940fb0a7+0x6074700
// frame: ? libMLIR.so.22.1@940fb0a7+0x6071670
// frame: mlir::Operation::print
// frame: mlir::Diagnostic::appendOp
// frame: mlir::Operation::emitError
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<1xi32>) -> (), sym_name = "ext6", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<1xi32>, index) -> tensor<1xi32>, sym_name = "func0"}> ({
  ^bb0(%0: tensor<1xi32>, %1: index):
    %2 = "scf.forall"(%1, %0) <{operandSegmentSizes = array<i32: 0, 1, 0, 1>, staticLowerBound = array<i64: 0>, staticStep = array<i64: 1>, staticUpperBound = array<i64: -9223372036854775808>}> ({
    ^bb1(%3: index, %4: tensor<1xi32>):
      "scf.forall.in_parallel"() ({
      ^bb2:
      }) : () -> ()
    }) : (index, tensor<1xi32>) -> tensor<1xi32>
    "func.return"(%2) : (tensor<1xi32>) -> ()
  }) : () -> ()
}) : () -> ()
