subroutine s(a,b,n)
  real(8) :: a(n), b(n)
  do i=1,n
    a(i) = sin(a(i)*b(i))+1
  end do
end
