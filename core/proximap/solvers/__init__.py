"""The solvers, one a file, and what they share."""
