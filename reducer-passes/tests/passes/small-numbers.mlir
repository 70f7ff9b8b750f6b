//== case: keeps floats floats and leaves shapes and segments
value = -73, step = 4, 2.5e+01 0x7F800000 : f32 4xi8 1 operandSegmentSizes = array<i32: 3, 2>
//== round 0 gives
value = 0, step = 1, 1.0 1.0 : f32 4xi8 1 operandSegmentSizes = array<i32: 3, 2>
//== case: a long table keeps its numbers
dense<[7, 7, 7, 7]>
//== round 0 gives
dense<[0, 1, 1, 1]>
//== case: a long table keeps its numbers
dense<[7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7]>
//== round 0 gives
dense<[7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7]>
//== case: no size step or divisor becomes zero
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 0 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 1 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 0>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 1>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<1 x i8>
//== an edit gives
%a = "arith.constant"() {value = 1 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 2 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 1>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 2>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<2 x i8>
//== an edit gives
%a = "arith.constant"() {value = 2 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 5>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
//== an edit gives
%a = "arith.constant"() {value = 7 : i8}
%b = "arith.constant"() {value = 7 : i8}
"d.load"(%a) "arith.divsi"(%b, %b) {static_offsets = array<i64: 2>, static_sizes = array<i64: 6>} : !d.array<9 x i8>
