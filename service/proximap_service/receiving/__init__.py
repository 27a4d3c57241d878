"""From the bytes of a request to its data and options, within the limits."""
