// RUN: mlir-opt-19 --transform-interpreter %s
// mlir-crash-format: 1
// kind: signal
// signal: SIGSEGV
// stage: pass
// rate: 6/6
// timeout: 10
// build: Debian LLVM version 19.1.7, without assertions
// frame: mlir::transform::TransformState::applyTransform
// frame: ? mlir-opt@e025f300+0x29e7560
// frame: mlir::transform::NamedSequenceOp::apply
// frame: ? mlir-opt@e025f300+0x299dd10
// frame: mlir::transform::applyTransforms
// frame: mlir::transform::applyTransformNamedSequence
// frame: ? mlir-opt@e025f300+0x2a0f3d0
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
    %c0 = arith.constant 0 : index
    transform.yield 
  }
}
