"""Binary formats that state their own layout: NumPy, BIOM and QIIME 2."""
