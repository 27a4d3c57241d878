"""What a solve runs on: threads, a clock, and arrays laid out for the kernels."""
