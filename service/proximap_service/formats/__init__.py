"""Readers of the files that people save, and writers of results."""
