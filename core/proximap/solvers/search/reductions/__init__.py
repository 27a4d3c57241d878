"""Reductions. Each searches an easier problem, and makes maps of the real one from its best minima."""
