//== case: takes the braces with the last entry
%0 = a.b %x {mode = "PROPAGATE"} : i32
//== round 0 gives
%0 = a.b %x : i32
