//== case: only the top module is unwrapped
#a = 1
module {
  module {
  }
}
//== an edit gives
#a = 1
module {
}
