//== case: a definition becomes an argument
func.func @f() -> i8 {
  %a = d.op %x : i1 to i8
  return %a : i8
}
//== an edit gives
func.func @f(%a: i8) -> i8 {
  return %a : i8
}
