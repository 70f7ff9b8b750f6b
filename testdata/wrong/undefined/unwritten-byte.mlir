func.func @main() {
  %m = memref.alloca() : memref<i8>
  %x = memref.load %m[] : memref<i8>
  %k = arith.constant 7 : i8
  %a = arith.constant 11 : i8
  %b = arith.constant 22 : i8
  %c = arith.cmpi eq, %x, %k : i8
  %r = arith.select %c, %a, %b : i8
  vector.print %r : i8
  return
}
