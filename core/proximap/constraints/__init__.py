"""Limits on where a map's objects may lie. Each is one `Constraint`, in a file of its own."""
