//== case: takes free names only
@func12 @f @func12 sym_name = "func12"
//== round 0 gives
@g @f @g sym_name = "g"
