"""The `proximap` command."""

from proximap_service.cli.commands import main

__all__ = ["main"]
