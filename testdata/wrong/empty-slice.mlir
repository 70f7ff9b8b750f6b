func.func @wrap(%n: index) {
  %byte = arith.index_cast %n : index to i8
  %back = arith.index_cast %byte : i8 to index
  vector.print %back : index
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %m = memref.alloc(%c0) : memref<?xi32>
  %s = memref.subview %m[0][%c0][1] : memref<?xi32> to memref<?xi32, strided<[1]>>
  %d = memref.dim %s, %c0 : memref<?xi32, strided<[1]>>
  vector.print %d : index
  %n = arith.constant 300 : index
  call @wrap(%n) : (index) -> ()
  return
}
