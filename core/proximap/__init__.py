"""Multidimensional scaling: distances in, a map out."""
