func.func @f(%n: index, %k: index) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %s = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %d = arith.constant dense<9> : tensor<4xi32>
  %src = tensor.extract_slice %s[0][%n][1] : tensor<4xi32> to tensor<?xi32>
  %r = tensor.insert_slice %src into %d[0][%k][1] : tensor<?xi32> into tensor<4xi32>
  %back = tensor.extract_slice %r[0][%k][1] : tensor<4xi32> to tensor<?xi32>
  %x = tensor.dim %back, %c0 : tensor<?xi32>
  vector.print %x : index
  return
}
func.func @main() {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  call @f(%c2, %c4) : (index, index) -> ()
  return
}
