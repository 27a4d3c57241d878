"""Refusals of names that a route does not have."""

from difflib import get_close_matches

from proximap.errors import InputError, quoted

MOST_LISTED = 30
LIKENESS = 0.7  # difflib's default takes `code` for a misspelt `condensed`.
SEE_DOCS = "/docs lists those of this route."


def unknown_name(kind: str, name: str, known: list[str]) -> InputError:
    """Make the refusal of an unknown name, which suggests the nearest known one."""
    near = _nearest(name, known)
    return InputError(f"Unknown {kind} {quoted(name)}. {f'Did you mean `{near}`?' if near else SEE_DOCS}")


def unknown_fields(names: list[str], known: list[str], data: list[str]) -> InputError:
    """Make one refusal for a JSON body's unknown names. `data` are its fields that could be sent alone."""
    listed = names[:MOST_LISTED]
    kind = "field or option" if len(names) == 1 else "fields or options"
    parts = [f"Unknown {kind} {', '.join(map(quoted, listed))}{' and more' if names != listed else ''}."]
    guesses = [_nearest(name, [each for each in known if each not in data]) for name in listed]
    if any(guesses):
        parts.append(f"Did you mean `{'`, `'.join(dict.fromkeys(filter(None, guesses)))}`?")
    if not all(guesses):
        if data:
            parts.append(
                f"If this is another program's output, send its `{data[0]}` alone, with any options."
            )
        parts.append(SEE_DOCS)
    return InputError(" ".join(parts))


def _nearest(name: str, known: list[str]) -> str | None:
    """Return the known name that this one probably misspells, if any."""
    return next(iter(get_close_matches(name[:60], known, 1, LIKENESS)), None)
