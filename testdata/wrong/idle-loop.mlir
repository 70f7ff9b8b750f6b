func.func @total(%m: memref<4xi32>) {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 4 iter_args(%partial = %zero) -> (i32) {
    %x = affine.load %m[%i] : memref<4xi32>
    %next = arith.addi %partial, %x : i32
    affine.yield %next : i32
  }
  vector.print %sum : i32
  return
}
func.func @main() {
  %m = memref.alloc() : memref<4xi32>
  %five = arith.constant 5 : i32
  %eight = arith.constant 8 : i32
  affine.for %i = 0 to 4 {
    affine.store %five, %m[%i] : memref<4xi32>
  }
  vector.print %five : i32
  affine.for %never = 3 to 3 {
    affine.store %eight, %m[2] : memref<4xi32>
  }
  func.call @total(%m) : (memref<4xi32>) -> ()
  memref.dealloc %m : memref<4xi32>
  return
}
