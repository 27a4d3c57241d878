__version__ = "0.2.0"  # Both pyproject.toml files read it.
