"""Starts. Each makes maps from nothing but random numbers, and takes them near to a minimum."""
