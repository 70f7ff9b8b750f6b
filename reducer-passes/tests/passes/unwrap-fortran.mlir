//== case: constructs and pairs of directives, but no procedure
SUBROUTINE s(n)
  !$omp parallel
  IF (n > 0) THEN
    IF (n > 1) n = 2
  END IF
  !$omp end parallel
END SUBROUTINE
//== an edit gives
SUBROUTINE s(n)
  IF (n > 0) THEN
    IF (n > 1) n = 2
  END IF
END SUBROUTINE
//== an edit gives
SUBROUTINE s(n)
  !$omp parallel
    IF (n > 1) n = 2
  !$omp end parallel
END SUBROUTINE
