func.func @f(%z: f32) {
  %one = arith.constant 1.0 : f32
  %n = arith.divf %z, %z : f32
  %s = math.copysign %one, %n : f32
  vector.print %s : f32
  %b = arith.bitcast %n : f32 to i32
  vector.print %b : i32
  return
}
func.func @main() {
  %z = arith.constant 0.0 : f32
  call @f(%z) : (f32) -> ()
  return
}
