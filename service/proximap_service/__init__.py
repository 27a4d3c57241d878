"""The HTTP service, its jobs, file readers, plots and command."""
