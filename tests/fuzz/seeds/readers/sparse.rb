Sparse supplement
rhsrs case r 2 2 1
(3I2) (3I2) (3F3.0)
 1 1 2
 1
 7.
