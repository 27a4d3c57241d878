"""JSON as a stream, whose lists of numbers go straight into arrays."""
