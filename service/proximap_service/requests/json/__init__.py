"""A request or a field as JSON."""
