"""Moves. Each makes maps from the best ones so far, and takes them near to a minimum."""
