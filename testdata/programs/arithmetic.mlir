func.func @area(%width: i32, %height: i32, %margin: i32) -> i32 {
  %outer = arith.addi %width, %margin : i32
  %inner = arith.subi %height, %margin : i32
  %area = arith.muli %outer, %inner : i32
  return %area : i32
}
func.func @volume(%area: i32, %depth: i32, %gap: i32) -> i32 {
  %deep = arith.addi %depth, %gap : i32
  %volume = arith.muli %area, %deep : i32
  %mask = arith.xori %volume, %gap : i32
  return %mask : i32
}
