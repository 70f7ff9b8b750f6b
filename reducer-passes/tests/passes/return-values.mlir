//== case: drops results and returned values
func.func @f() -> i8 {
  %a = d.op %x : i1 to i8
  return %a : i8
}
//== an edit gives
func.func @f() {
  %a = d.op %x : i1 to i8
  return
}
//== case: any dialects function counts and no other return does
llvm.func @f() -> i8 {
scf.reduce.return %a
llvm.return %a : i8
}
//== an edit gives
llvm.func @f() {
scf.reduce.return %a
llvm.return
}
