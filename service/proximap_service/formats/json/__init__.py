"""JSON bodies, read in pieces straight into arrays."""
