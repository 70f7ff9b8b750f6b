// RUN: mlir-opt-22 %s
// RUN: mlir-opt-22 --mlir-print-op-generic %s | mlir-opt-22 --mlir-print-op-generic > %t
// RUN: mlir-opt-22 --mlir-print-op-generic %s | mlir-opt-22 | mlir-opt-22 --mlir-print-op-generic | diff %t -
// mlir-crash-format: 4
// kind: round-trip
// message: `affine.dma_wait` changes in custom syntax
// stage: print
// rate: 6/6
// timeout: 10
// build: Debian LLVM version 22.1.8, without assertions
// command: first
// mlir-crash-checksum: 41c0f917
#map = affine_map<() -> (0)>
func.func @f(%arg0: memref<1xi32>, %arg1: index) {
  "affine.dma_wait"(%arg0, %arg1) {queue = 1 : i32, tag_map = #map} : (memref<1xi32>, index) -> ()
  return
}
