//== case: a placeholder becomes zero as an index and else one
%0 = "builtin.unrealized_conversion_cast"() : () -> index
"d.load"(%0) : (index) -> ()
//== offers
%0 = "arith.constant"() {value = 0 : index} : () -> index
"d.load"(%0) : (index) -> ()
//== case: a placeholder becomes zero as an index and else one
%0 = "builtin.unrealized_conversion_cast"() : () -> vector<2xf16>
"d.divide"(%0) : (vector<2xf16>) -> ()
//== offers
%0 = "arith.constant"() {value = dense<1.0> : vector<2xf16>} : () -> vector<2xf16>
"d.divide"(%0) : (vector<2xf16>) -> ()
