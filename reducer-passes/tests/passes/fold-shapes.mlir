//== case: a computed shape becomes a constant like the inputs own
%0 = "t.op"() {name = "const", v = dense_resource<r> : tensor<si8>} : () -> tensor<si8>
%1 = "t.join"(%0, %0) : (tensor<si8>, tensor<si8>) -> tensor<2xsi8>
"t.use"(%1) : (tensor<2xsi8>) -> ()
//== offers
%0 = "t.op"() {name = "const", v = dense<1> : tensor<2xsi8>} : () -> tensor<2xsi8>
"t.use"(%0) : (tensor<2xsi8>) -> ()
//== case: a computed shape becomes a constant like the inputs own
%a = "t.op"() {name = "const", v = dense_resource<r> : tensor<f32>} : () -> tensor<f32> %b = "t.join"(%a, %a) : (tensor<f32>, tensor<f32>) -> tensor<2xf32> "t.use"(%b) : (tensor<2xf32>) -> ()
//== has no edit
//== case: a computed shape becomes a constant like the inputs own
%0 = "t.op"() {name = "const", v = dense_resource<r> : tensor<si8>} : () -> !t.value<[],si8>
%1 = "t.join"(%0, %0) : (!t.value<[],si8>, !t.value<[],si8>) -> !t.value<[2],si8>
"t.use"(%1) : (!t.value<[2],si8>) -> ()
//== offers
%0 = "t.op"() {name = "const", v = dense<1> : tensor<2xsi8>} : () -> !t.value<[2],si8>
"t.use"(%0) : (!t.value<[2],si8>) -> ()
//== case: a computed shape becomes a constant like the inputs own
%a = "t.op"() {name = "const", v = dense_resource<r> : tensor<f32>} : () -> !t.value<[],f32> %b = "t.join"(%a, %a) : (!t.value<[],f32>, !t.value<[],f32>) -> !t.value<[2],f32> "t.use"(%b) : (!t.value<[2],f32>) -> ()
//== has no edit
