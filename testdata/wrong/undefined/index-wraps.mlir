func.func @main() {
  %lo = arith.constant 100 : i8
  %hi = arith.constant 120 : i8
  %st = arith.constant 50 : i8
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %r = scf.for %i = %lo to %hi step %st iter_args(%a = %z) -> i32 : i8 {
    %n = arith.addi %a, %o : i32
    scf.yield %n : i32
  }
  vector.print %r : i32
  return
}
