"""Names in a file that are probably one name typed in two ways, such as `North`, `north` and `north.`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice

from proximap.errors import InputError, quoted
from proximap.inputs.containers import Pairs, Variable
from proximap.options import ReadingOptions

TRAILING = ".,;:!? "  # Not + - ' or *, which tell grades, blood groups and alleles apart.
MOST_COMPARED = 100  # Pairs of like names that are looked up in a list. Each takes a pass over it.


def check_variable_spellings(variables: Iterable[Variable], options: ReadingOptions) -> None:
    """Refuse a variable from a file that has one category in two spellings, unless `exact_names` is set."""
    for variable in variables:
        what = f"The variable {quoted(variable.name)} has the categories"
        check_spellings(variable.categories or [], what, "variables", options)


def check_listed_spellings(
    lists: Sequence[Pairs], labels: Sequence[str], field: str, options: ReadingOptions
) -> None:
    """Refuse two spellings of a name in lists of pairs, unless the two are paired and so are two objects."""

    def are_paired(one: str, other: str) -> bool:
        i, j = labels.index(one), labels.index(other)
        return any(
            ((pairs.first == i) & (pairs.second == j) | (pairs.first == j) & (pairs.second == i)).any()
            for pairs in lists
        )

    check_spellings(labels, f"`{field}` has the names", field, options, are_paired)


def check_spellings(
    names: Sequence[str | None],
    what: str,
    field: str,
    options: ReadingOptions,
    are_distinct: Callable[[str, str], bool] = lambda one, other: False,
) -> None:
    """Refuse two names that differ only by case or trailing punctuation. `what` begins the message."""
    text = "\n".join(filter(None, names)) + "\n"
    is_plain = text == text.casefold() and not any(f"{mark}\n" in text for mark in TRAILING)
    if options.exact_names or is_plain:  # Millions of numbered nodes are passed at once.
        return
    for one, other in islice(_alike(list(filter(None, dict.fromkeys(names)))), MOST_COMPARED):
        if not are_distinct(one, other):
            raise InputError(
                f"{what} {quoted(one)} and {quoted(other)}, which differ only by case or trailing "
                "punctuation. Spell them alike, or keep them apart with `exact_names=true`.",
                field=field,
            )


def _alike(names: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of like names. A single letter keeps its case, since codes such as a and A differ."""
    if len({name.rstrip(TRAILING).casefold() for name in names}) == len(names):
        return
    spellings: dict[str, list[str]] = {}
    for name in names:
        stem = name.rstrip(TRAILING) or name
        spellings.setdefault(stem if len(stem) == 1 else stem.casefold(), []).append(name)
    for alike in spellings.values():
        yield from combinations(alike, 2)
