//== case: a line takes its groups along
if {
  a
} else {
  b
}
c
//== an edit gives
c
//== an edit gives
if {
  a
} else {
  b
}
//== an edit gives
if {
} else {
  b
}
c
//== an edit gives
if {
  a
} else {
}
c
