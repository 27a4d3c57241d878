"""Long tables with one kind of thing in each column: pair lists and features."""
