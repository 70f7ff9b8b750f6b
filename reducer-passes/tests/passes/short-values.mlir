//== case: takes free names only
%arg12 %a %arg12#1
//== round 0 gives
%b %a %b#1
