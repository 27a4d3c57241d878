"""Readers of the files that people save and of JSON bodies, and writers of results. No HTTP."""
