"""Tests and regressions on plain arrays, which agree with those of R's vegan."""
