"""Compiled loops: free functions on contiguous arrays, which release the GIL and allocate nothing."""
