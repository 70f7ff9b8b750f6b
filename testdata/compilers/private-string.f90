subroutine total(a, n, s)
  integer :: n, i, j
  real :: a(n, n), s
  character(:), allocatable :: label
  label = 'sum'
  do j = 1, n
    a(j, j) = 0
  end do
  !$acc parallel loop reduction(+:s) firstprivate(label)
  do i = 1, n
    s = s + a(i, 1) * len(label)
  end do
  print *, label, s
end subroutine
