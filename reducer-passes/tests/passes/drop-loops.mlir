//== case: a loop goes from its maps and operands
"func.func"() <{function_type = (tensor<2x3xi8>, tensor<2xi8>) -> (), sym_name = "f"}> ({
^bb0(%0: tensor<2x3xi8>, %1: tensor<2xi8>):
  "d.generic"(%0, %1) {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["r", "p"]} : (tensor<2x3xi8>, tensor<2xi8>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
//== offers
"func.func"() <{function_type = (tensor<2xi8>, tensor<2xi8>) -> (), sym_name = "f"}> ({
^bb0(%0: tensor<2xi8>, %1: tensor<2xi8>):
  "d.generic"(%0, %1) {indexing_maps = [affine_map<(d1) -> (d1)>, affine_map<(d1) -> (d1)>], iterator_types = ["p"]} : (tensor<2xi8>, tensor<2xi8>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
