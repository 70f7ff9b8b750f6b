subroutine relax(grid, n)
  integer :: n, i
  real :: grid(n)
  integer :: hits(0)
  if (n > 2) then
    grid(n) = 1
  end if
  !$omp teams loop reduction(+:hits)
  do i = 1, n
    grid(i) = grid(i) / 2
    hits = hits + 1
  end do
end subroutine
