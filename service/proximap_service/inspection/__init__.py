"""A dry run: how a request was understood, without a solve."""
