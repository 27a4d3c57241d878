"""The numbers that were passed over in files other than the data's, on their way to a result's warnings.

They join the data's own in `Reading.skipped_numbers`, which a job stores and `prepare` warns of.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from proximap.results import Reading

NO_OPTIONS = "File options apply only to the main file, so to keep these numbers, change the file itself."


def about_file(name: str, reading: Reading | None, *, has_options: bool = True) -> list[str]:
    """Return what the reader skipped in the file of this field, as one entry that names it, or as none."""
    if reading is None or not reading.skipped_numbers:
        return []
    return [" ".join([_opening(name), *reading.skipped_numbers, *([] if has_options else [NO_OPTIONS])])]


def with_skipped(
    reading: Reading | None, skipped: Sequence[str], replaced: Collection[str]
) -> Reading | None:
    """Add these entries to the data's reading, and drop a reused job's about the files of `replaced` fields.

    Data that came as JSON has no reading, and gets one only to hold such entries.
    """
    stale = tuple(map(_opening, replaced))
    kept = [entry for entry in (reading.skipped_numbers if reading else []) if not entry.startswith(stale)]
    if reading is None and not skipped:
        return None
    return replace(reading or Reading("json", None, 0, None, [], []), skipped_numbers=[*kept, *skipped])


def _opening(name: str) -> str:
    return f"In the file of `{name}`:"
