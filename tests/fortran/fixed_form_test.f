C     This program tests the calls that need no module. It is also built
C     under -ff2c, and with 8-byte INTEGERs and the _I64 names.
      PROGRAM FIXED_FORM_TEST
      IMPLICIT NONE
      CALL ONECALL
      CALL CHANGES
      CALL LAYOUTS
      CALL FIGURES
      CALL REFUSALS
      CALL TEXTS
      CALL DOUBLES
      CALL SINGLES
      CALL COMPLEXES
      CALL DCOMPLEXES
      CALL PRODUCTS
      CALL FACTORS
      CALL PRECONDITIONS
      CALL BATCHES
      CALL SPLITBATCHES
      CALL BADBATCHES
      CALL COORDINATES
      CALL DIRECT
      END

C     New values keep the analysis. A new pattern does not, even in the
C     same arrays and with the same count.
      SUBROUTINE CHANGES
      IMPLICIT NONE
      INCLUDE 'fixed_form.inc'
      INTEGER H, STEP, COLS(12), NANALY
      CHARACTER(LEN=32) NAME

      NAME = 'pressure'
      COLS = JA
      DO STEP = 1, 3
        CALL TENON_DCSRSV(NAME, 4, IA, COLS, STEP*A, STEP*B, X, INFO)
        CALL SOLVED(INFO, X, 'new values')
      END DO
      CALL TENON_NAMED(H, 'pressure', INFO)
      CALL TENON_GET_INT(H, 'analyses', NANALY, INFO)
      CALL EXPECT(INFO .EQ. 0 .AND. NANALY .EQ. 1, 'one analysis')

C     The 1 in row 1 moves from column 2 to column 3.
      COLS(2) = 3
      CALL TENON_DCSRSV(NAME, 4, IA, COLS, A, B + (/ 1, 0, 0, 0 /), X,
     &                  INFO)
      CALL SOLVED(INFO, X, 'a changed pattern')
      CALL TENON_GET_INT(H, 'analyses', NANALY, INFO)
      CALL EXPECT(INFO .EQ. 0 .AND. NANALY .EQ. 2, 'a second analysis')
      END

      SUBROUTINE TEXTS
      IMPLICIT NONE
      INTEGER H, INFO, LENGTH
      CHARACTER(LEN=8000) JSON
      CHARACTER(LEN=20) WORD

      CALL TENON_CHECK_CONFIG('missing.yaml  ', INFO)
      CALL REFUSED(INFO, -3, 'missing.yaml')
      CALL TENON_STATUS_NAME(INFO, WORD)
      CALL EXPECT(WORD .EQ. 'invalid_config', 'the name of a status')
      CALL TENON_VERSION(WORD)
      CALL EXPECT(WORD(1:2) .EQ. '1.', 'the version')
      CALL TENON_NAMED(H, 'pressure', INFO)
      CALL TENON_GET_REPORT(H, JSON, LENGTH, INFO)
      CALL EXPECT(INFO .EQ. 0 .AND. JSON(LENGTH:) .EQ. '}', 'a report')
      CALL TENON_GET_REPORT(H, WORD, LENGTH, INFO)
      CALL EXPECT(WORD .EQ. JSON(:20) .AND. LENGTH .GT. 20, 'cut short')
      CALL TENON_GET_TEXT(H, 'STATUS', WORD, INFO)
      CALL EXPECT(WORD .EQ. 'ok', 'a key in capitals')
      END

      SUBROUTINE LAYOUTS
      IMPLICIT NONE
      INCLUDE 'fixed_form.inc'
      INTEGER H, PIECE
      DOUBLE PRECISION BLOCK(16), NONE(1), ANSWER(4)
      DATA ANSWER / 1, 2, 3, 4 /
      DATA BLOCK / 9, 3, 0, -2, 1, 8, 5, 0, 0, 4, 7, 6, 2, 0, -1, 10 /

      CALL TENON_CREATE(H, ' ', ' ', INFO)
      CALL TENON_SET_CSR(H, 4, 4, IA - 1, JA - 1, ' Base0 ', INFO)
      CALL TENON_SET_VALUES(H, A, INFO)
      CALL TENON_SOLVE(H, B, X, INFO)
      CALL SOLVED(INFO, X, '0-based CSR')
      CALL TENON_SET_CSC(H, 4, 4, IA, JA, ' ', INFO)
      CALL TENON_SET_SPLIT_VALUES(H, NONE, A, NONE, ' ', INFO)
      CALL TENON_SOLVE(H, BT, X, INFO)
      CALL SOLVED(INFO, X, 'CSC')
      CALL TENON_MULTIPLY(H, 'N', 1D0, ANSWER, 0D0, X, INFO)
      CALL EXPECT(ALL(ABS(X - BT) .LT. 1D-12), 'a product')
      CALL TENON_MULTIPLY(H, 'Transpose', 1D0, ANSWER, 0D0, X, INFO)
      CALL EXPECT(ALL(ABS(X - B) .LT. 1D-12), 'a transposed product')

      CALL TENON_SET_COO(H, 4, 4, 4, MIN(OWNER, NEIGHB),
     &                   MAX(OWNER, NEIGHB),
     &                   'symmetric  SEPARATE_DIAGONAL', INFO)
      CALL TENON_SET_SPLIT_VALUES(H, DIAG, UPPER, NONE, 'DIAGONAL',
     &                            INFO)
      CALL TENON_SOLVE(H, (/ 3D0, 29D0, 25D0, 35D0 /), X, INFO)
      CALL SOLVED(INFO, X, 'half COO')

      CALL TENON_SET_BSR(H, 1, 1, 4, (/ 1, 2 /), (/ 1 /), ' ', INFO)
      CALL TENON_SET_VALUES(H, BLOCK, INFO)
      CALL TENON_SOLVE(H, B, X, INFO)
      CALL SOLVED(INFO, X, 'a block by columns')
      CALL TENON_SET_BSR(H, 1, 1, 4, (/ 1, 2 /), (/ 1 /), 'ROW_MAJOR',
     &                   INFO)
      CALL TENON_SET_VALUES(H, BLOCK, INFO)
      CALL TENON_SOLVE(H, BT, X, INFO)
      CALL SOLVED(INFO, X, 'a block by rows')

      CALL TENON_CREATE(PIECE, ' ', 'piece', INFO)
      CALL TENON_SET_LDU(PIECE, 4, 4, OWNER, NEIGHB, ' ', INFO)
      CALL TENON_SET_SPLIT_VALUES(PIECE, DIAG, UPPER, LOWER,
     &                            'mirror,diagonal', INFO)
      CALL TENON_SET_SUM(H, 2, (/ PIECE, PIECE /), (/ 3D0, -1D0 /),
     &                   INFO)
      CALL TENON_SOLVE(H, 2*B, X, INFO)
      CALL SOLVED(INFO, X, 'a sum of LDU pieces')
      END

      SUBROUTINE FIGURES
      IMPLICIT NONE
      INCLUDE 'fixed_form.inc'
      INTEGER H, LENGTH
      DOUBLE PRECISION NORMS(4), RESID
      CHARACTER(LEN=20) KEY, TEXT

      CALL TENON_CREATE(H, ' ', ' ', INFO)
      KEY = 'preset'
      TEXT = 'jacobi-cg'
      CALL TENON_SET_OPTION(H, KEY, TEXT, INFO)
      CALL TENON_SET_OPTION_INT(H, 'stop.max_iterations', 2, INFO)
      CALL TENON_SET_LDU(H, 4, 4, OWNER, NEIGHB, ' ', INFO)
      CALL TENON_SET_SPLIT_VALUES(H, DIAG, UPPER, UPPER, 'DIAGONAL',
     &                            INFO)
      X = 0
      CALL TENON_SOLVE(H, B, X, INFO)
      CALL EXPECT(INFO .EQ. 1, 'the cap')

      TEXT = REPEAT('*', 20)
      CALL TENON_GET_TEXT(H, 'status', TEXT(:3), INFO)
      CALL EXPECT(TEXT(:4) .EQ. 'not*', 'text that is cut short')
      CALL TENON_GET_TEXT(H, 'status  ', TEXT, INFO)
      CALL EXPECT(TEXT .EQ. 'not_converged', 'text that is padded')
      NORMS = -1
      CALL TENON_GET_HISTORY(H, NORMS, 2, LENGTH, INFO)
      CALL EXPECT(LENGTH .EQ. 3 .AND. NORMS(3) .LT. 0, 'little room')
      CALL TENON_GET_HISTORY(H, NORMS, 4, LENGTH, INFO)
      CALL TENON_GET_REAL(H, 'residual', RESID, INFO)
      CALL EXPECT(ABS(NORMS(1) - NORM2(B)) .LT. 1D-9, 'the first norm')
      CALL EXPECT(ABS(NORMS(3) - RESID) .LT. 1D-9, 'the last norm')

      CALL TENON_SET_OPTION_REAL(H, 'stop.atol', 1.01D0*RESID, INFO)
      X = 0
      CALL TENON_SOLVE(H, B, X, INFO)
      CALL EXPECT(INFO .EQ. 0, 'a tolerance from a variable')
      END

      SUBROUTINE REFUSALS
      IMPLICIT NONE
      INCLUDE 'fixed_form.inc'
      INTEGER H, COPY

      H = 7
      CALL TENON_CREATE(H, 'no such file.yaml  ', 'p', INFO)
      CALL REFUSED(INFO, -3, 'no such file.yaml')
      CALL EXPECT(H .EQ. 0, 'no handle after a failure')
      CALL TENON_CREATE(H, ' ', ' ', INFO)
      CALL TENON_SET_CSR(H, 4, 4, IA, JA, 'BASE1 Symetric', INFO)
      CALL REFUSED(INFO, -1, 'pattern flag ''Symetric''')
      CALL TENON_SET_SPLIT_VALUES(H, A, A, A, 'UPPER', INFO)
      CALL REFUSED(INFO, -1, 'array ''UPPER''')
      CALL TENON_MULTIPLY(H, 'X', 1D0, B, 0D0, X, INFO)
      CALL REFUSED(INFO, -1, 'operation ''X''')
      CALL TENON_SET_SUM(H, -1, IA, A, INFO)
      CALL REFUSED(INFO, -1, '-1')
      CALL TENON_DCSRSV('bad', 4, IA, JA - 1, A, B, X, INFO)
      CALL REFUSED(INFO, -1, 'column 0')

      COPY = H
      CALL TENON_DESTROY(H, INFO)
      CALL EXPECT(INFO .EQ. 0 .AND. H .EQ. 0, 'a destroyed handle')
      CALL TENON_SET_VALUES(COPY, A, INFO)
      CALL REFUSED(INFO, -2, 'destroyed')
      CALL TENON_SET_VALUES(-5, A, INFO)
      CALL REFUSED(INFO, -2, 'not from tenon_create')
      END
