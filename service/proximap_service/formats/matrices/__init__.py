"""Distances set out as a square, a triangle or a flat list."""
