"""Placing new objects on a map that stays fixed. `batch.project` is the entry."""
