// MLIR 22 fuses the two loops of main, though the second overwrites what the first has yet to read.
func.func @fill(%arg0: memref<8x8xi32>, %arg1: i32) {
  affine.for %arg2 = 0 to 8 {
    affine.for %arg3 = 0 to 8 {
      affine.store %arg1, %arg0[%arg2, %arg3] : memref<8x8xi32>
    }
  }
  return
}
func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() : memref<8x8xi32>
  call @fill(%alloc, %c0_i32) : (memref<8x8xi32>, i32) -> ()
  %alloc_0 = memref.alloc() : memref<8x8xi32>
  call @fill(%alloc_0, %c1_i32) : (memref<8x8xi32>, i32) -> ()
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
