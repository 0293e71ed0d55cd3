C     A fixed-form program of version 1.
      PROGRAM CALLER
      IMPLICIT NONE
      INTEGER, PARAMETER :: IA(4) = (/ 1, 3, 6, 8 /),
     &  JA(7) = (/ 1, 2, 1, 2, 3, 2, 3 /)
      DOUBLE PRECISION, PARAMETER :: A(7) = (/ 4, 1, 1, 4, 1, 1, 4 /),
     &  B(3) = (/ 6, 12, 14 /), ANSWER(3) = (/ 1, 2, 3 /)
      DOUBLE PRECISION X(3)
      INTEGER H, INFO
      CHARACTER(LEN=8) METHOD

      X = 0
      CALL TENON_DCSRSV('pressure', 3, IA, JA, A, B, X, INFO)
      IF (INFO .NE. 0 .OR. .NOT. NORM2(X - ANSWER) .LT. 1D-6) STOP 1

      CALL TENON_CREATE(H, ' ', ' ', INFO)
      CALL TENON_SET_OPTION(H, 'preset', 'ilu-cg', INFO)
      CALL TENON_SET_CSR(H, 3, 3, IA - 1, JA - 1, 'BASE0', INFO)
      CALL TENON_SET_VALUES(H, A, INFO)
      X = 0
      CALL TENON_SOLVE(H, B, X, INFO)
      IF (INFO .NE. 0 .OR. .NOT. NORM2(X - ANSWER) .LT. 1D-6) STOP 2
      CALL TENON_GET_TEXT(H, 'method', METHOD, INFO)
      IF (METHOD .NE. 'cg') STOP 3
      CALL TENON_DESTROY(H, INFO)
      END
