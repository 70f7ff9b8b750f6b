// RUN: mlir-opt-19 --cse %s | mlir-runner
// mlir-crash-left-out: what `mlir-runner` prints is not checked
// mlir-crash-reported-error: 'a.b' op is wrong
func.func @f() {
  return
}
