"""Checking values that are given by pair, as a matrix or as a list."""
