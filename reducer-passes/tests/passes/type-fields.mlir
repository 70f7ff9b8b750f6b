//== case: a field goes from all spellings of its type with the positions after it
!d.s<(i8, s<(f16, i1)>)> position = array<i64: 1> !d.s<(f16, i1)>
//== an edit gives
!d.s<(s<(f16, i1)>)> position = array<i64: 1> !d.s<(f16, i1)>
//== an edit gives
!d.s<(i8)> position = array<i64: 1> !d.s<(f16, i1)>
//== an edit gives
!d.s<(i8, s<(i1)>)> position = array<i64: 1> !d.s<(i1)>
//== an edit gives
!d.s<(i8, s<(f16)>)> position = array<i64: 1> !d.s<(f16)>
//== an edit gives
!d.s<(s<(f16, i1)>)> position = array<i64: 0> !d.s<(f16, i1)>
//== an edit gives
!d.s<(i8, s<(i1)>)> position = array<i64: 0> !d.s<(i1)>
//== an edit gives
i32 position = array<i64: 1> !d.s<(f16, i1)>
//== an edit gives
!d.s<(i8, i32)> position = array<i64: 1> i32
//== case: a field goes from all spellings of its type with the positions after it
!d.tile<4x8xf32>
//== an edit gives
i32
//== an edit gives
!d.tile<1x1xf32>
