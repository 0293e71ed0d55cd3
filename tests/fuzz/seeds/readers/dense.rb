Dense supplement
rhsrd case c 2 1 2
(4F3.0)
 1. 2. 3. 4.
