"""The option `terms`: which variables it names, and the model that they make."""

from collections.abc import Container, Sequence
from difflib import get_close_matches

import numpy as np

from proximap.arrays import Integers
from proximap.errors import InputError, quoted
from proximap.inputs.containers import Variable
from proximap.statistics.grouping import Grouping
from proximap.statistics.terms import Design, Term, Values

FIELD = "terms"
MOST_TERMS = 100
LARGEST = 1e100  # Of a term's values, whose squares must stay finite.


def read_terms(texts: Sequence[str], variables: Sequence[Variable]) -> list[Term]:
    """Split each term into its variables' names."""
    if len(texts) > MOST_TERMS:
        raise InputError(f"`terms` takes at most {MOST_TERMS}.", field=FIELD)
    terms = [_parts(text, {variable.name for variable in variables}) for text in texts]
    for index, term in enumerate(terms):
        check_named(term, variables, FIELD, " List each term, as in `a,b,a:b`.")
        if len(set(term)) < len(term) or set(term) in map(set, terms[:index]):
            raise InputError(f"In `terms`, {quoted(texts[index])} is a repeat. Leave it out.", field=FIELD)
    return terms


def check_named(wanted: Sequence[str], variables: Sequence[Variable], option: str, advice: str = "") -> None:
    """Refuse an option that names something that is no variable."""
    if not (names := [variable.name for variable in variables]):
        message = f"`{option}` names variables, so send `variables` or `groups` with the data."
        raise InputError(message, field=option)
    if unknown := [name for name in wanted if name not in names]:
        if near := get_close_matches(unknown[0][:60], names, 1):
            advice = f" Did you mean {quoted(near[0])}?{advice}"
        raise InputError(
            f"`{option}` names {quoted(unknown[0])}, which is no variable.{advice} The variables are "
            f"{', '.join(map(quoted, names[:10]))}{', ...' * (len(names) > 10)}.",
            field=option,
        )


def _parts(text: str, names: Container[str]) -> Term:
    """Split at colons, unless the whole is a variable's name."""
    return (text,) if text in names else tuple(part.strip() for part in text.split(":"))


def used_by(terms: Sequence[Term], variables: Sequence[Variable]) -> list[Variable]:
    """Return the variables that the terms name."""
    return [variable for variable in variables if any(variable.name in term for term in terms)]


def design_of(terms: Sequence[Term], variables: Sequence[Variable], objects: Integers) -> Design:
    """Return the model's columns for some objects, which have a value of each variable in it."""
    values: dict[str, Values] = {}
    for variable in used_by(terms, variables):
        if variable.numbers is not None:
            values[variable.name] = variable.numbers[objects]
        else:
            values[variable.name] = Grouping.of([(variable.categories or [])[at] or "" for at in objects])
    for term in terms:
        sizes = [float(np.abs(own).max()) for name in term if not isinstance(own := values[name], Grouping)]
        if sum(np.log10(np.maximum(sizes, 1))) > np.log10(LARGEST):
            message = f"The term {quoted(':'.join(term))} has values over {LARGEST:g}. Use a larger unit."
            raise InputError(message, field=FIELD)
    return Design.of(terms, values, len(objects))
