func.func @f(%a: f32, %b: f32) {
  %one = arith.constant 1.0 : f32
  %m = arith.minnumf %a, %b : f32
  %r = arith.divf %one, %m : f32
  vector.print %r : f32
  %m2 = arith.minnumf %b, %a : f32
  %r2 = arith.divf %one, %m2 : f32
  vector.print %r2 : f32
  return
}
func.func @main() {
  %z = arith.constant 0.0 : f32
  %n = arith.constant -0.0 : f32
  call @f(%z, %n) : (f32, f32) -> ()
  return
}
