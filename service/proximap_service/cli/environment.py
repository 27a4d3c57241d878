"""The settings, as the commands read them."""

import os
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from proximap_service.limits import Limits
    from proximap_service.settings import Settings

PREFIX = "PROXIMAP_"


def read_settings() -> "Settings":
    from pydantic import ValidationError

    from proximap_service.settings import Settings

    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise click.ClickException("\n".join(faults)) from None


def job_limits() -> "Limits":
    """Return the size limits of jobs, which also apply to commands.

    The settings are read only if one is set, since importing pydantic takes longer than a small solve.
    """
    from proximap_service.limits import DEFAULT_JOB_LIMITS

    is_any_set = any(name.upper().startswith(PREFIX) for name in os.environ)
    return read_settings().job_limits if is_any_set else DEFAULT_JOB_LIMITS
