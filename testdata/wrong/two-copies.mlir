// MLIR 22 fuses the two loops of main, though the second overwrites what the first has yet to read.
memref.global "private" constant @zeros : memref<8x8xi32> = dense<0>
memref.global "private" constant @ones : memref<8x8xi32> = dense<1>
func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %zeros = memref.get_global @zeros : memref<8x8xi32>
  %ones = memref.get_global @ones : memref<8x8xi32>
  %alloc = memref.alloc() : memref<8x8xi32>
  memref.copy %zeros, %alloc : memref<8x8xi32> to memref<8x8xi32>
  %alloc_0 = memref.alloc() : memref<8x8xi32>
  memref.copy %ones, %alloc_0 : memref<8x8xi32> to memref<8x8xi32>
  affine.for %arg0 = 1 to 7 {
    %1 = affine.load %alloc_0[%arg0, 1] : memref<8x8xi32>
    affine.store %1, %alloc[2, %arg0] : memref<8x8xi32>
  }
  affine.for %arg0 = 1 to 7 {
    affine.for %arg1 = 1 to 7 step 2 {
      affine.store %c1_i32, %alloc_0[0, %arg1] : memref<8x8xi32>
      %1 = affine.load %alloc[%arg0, %arg1 + 1] : memref<8x8xi32>
      affine.store %1, %alloc_0[%arg0, %arg1] : memref<8x8xi32>
    }
  }
  %0 = affine.load %alloc[2, 6] : memref<8x8xi32>
  vector.print %0 : i32
  memref.dealloc %alloc : memref<8x8xi32>
  return
}
