//== case: drops each entry and its alias
#m = 1
"d.op"() <{a = #m, operandSegmentSizes = array<i32: 0>}> {d.b} : () -> ()
//== an edit gives
#m = 1
"d.op"() <{a = #m, operandSegmentSizes = array<i32: 0>}> : () -> ()
//== an edit gives
"d.op"() <{operandSegmentSizes = array<i32: 0>}> {d.b} : () -> ()
