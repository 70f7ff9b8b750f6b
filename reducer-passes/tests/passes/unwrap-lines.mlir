//== case: unwrapping keeps the first body
if {
  a
} else {
  b
}
c
//== an edit gives
a
c
