//== case: keeps code and strings

// a
x "//" // b


  // c
  y
//== round 0 gives
x "//"
  y
