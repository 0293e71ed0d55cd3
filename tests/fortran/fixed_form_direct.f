C     This test factors a matrix before it has a b, and then solves with
C     its transpose.
      SUBROUTINE DIRECT
      IMPLICIT NONE
      DOUBLE PRECISION A(5), B(4), X(4)
      INTEGER H, INFO, NSETUP

      A = (/ 2, 1, 3, 4, 5 /)
      B = (/ 2, 7, 12, 20 /)
      X = 0
      CALL TENON_CREATE_FROM_TEXT(H,
     &  '{version: 1, solvers: {default: {method: direct}}}', ' ', INFO)
      CALL TENON_SET_CSR(H, 4, 4, (/ 1, 3, 4, 5, 6 /),
     &  (/ 1, 2, 2, 3, 4 /), ' ', INFO)
      CALL TENON_ANALYSE(H, INFO)
      CALL EXPECT(INFO .EQ. 0, 'ANALYSE')
      CALL TENON_SET_VALUES(H, A, INFO)
      CALL TENON_SET_UP(H, INFO)
      CALL TENON_GET_INT(H, 'setups', NSETUP, INFO)
      CALL EXPECT(NSETUP .EQ. 1, 'SET_UP')
      CALL TENON_SOLVE_TRANSPOSED(H, 'T', 1, B, 4, X, 4, INFO)
      CALL SOLVED(INFO, X, 'SOLVE_TRANSPOSED')

      A(4) = 0
      CALL TENON_SET_VALUES(H, A, INFO)
      CALL TENON_SET_UP(H, INFO)
      CALL REFUSED(INFO, 7, 'column 3')
      CALL TENON_DESTROY(H, INFO)
      END
