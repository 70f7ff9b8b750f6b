  type t(m)
   integer, len :: m
  end type
  type(t(1)) x
end
