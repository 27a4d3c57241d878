"""Tables about the objects, whose first column holds labels: `variables` and `fixed`."""
