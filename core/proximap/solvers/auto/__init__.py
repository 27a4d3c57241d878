"""The default solver: the lowest stress, soonest. `solver.solve` is its entry."""
