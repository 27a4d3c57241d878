"""The known pairs, as a matrix or as a list. Solvers see both through `base.PairSet`."""
