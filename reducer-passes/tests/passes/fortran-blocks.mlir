//== case: a block goes whole, with its continuation lines and its directive
pure integer function f(n)
  if (n > 0) f = 1 + & ! end do
    2
  !$omp simd
  outer: do i = 1, n
    endless = "end do"
  enddo outer
end
//== an edit gives

//== an edit gives
pure integer function f(n)
  !$omp simd
  outer: do i = 1, n
    endless = "end do"
  enddo outer
end
//== an edit gives
pure integer function f(n)
  if (n > 0) f = 1 + & ! end do
    2
  outer: do i = 1, n
    endless = "end do"
  enddo outer
end
//== an edit gives
pure integer function f(n)
  if (n > 0) f = 1 + & ! end do
    2
end
//== an edit gives
pure integer function f(n)
  if (n > 0) f = 1 + & ! end do
    2
  !$omp simd
  outer: do i = 1, n
  enddo outer
end
//== case: other text is left alone
func.func @f() {
  return
}
//== has no edit
