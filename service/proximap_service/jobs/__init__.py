"""Durable jobs. The database holds their state, the data folder their arrays, and workers solve them."""
