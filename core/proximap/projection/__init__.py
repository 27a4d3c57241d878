"""Placing new objects on a map that stays still. `batch.project` is the entry."""
