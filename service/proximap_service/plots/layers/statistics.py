"""Notes on the tests: those of the model's terms, or else that of the colour's variable."""

from collections.abc import Iterator

from proximap.results import Permuted
from proximap_service.plots.canvas import Layer
from proximap_service.plots.describing import noun_of
from proximap_service.plots.fonts import shown
from proximap_service.plots.scene import Scene

MOST_TERMS = 8


def layer(scene: Scene) -> Layer | None:
    notes = list(_notes(scene))
    return Layer(notes=notes) if notes else None


def _notes(scene: Scene) -> Iterator[str]:
    result, fit = scene.embedding, scene.colour_fit
    if model := result.permanova:
        shown_terms = f", the first {MOST_TERMS} of {len(model.terms)} terms" * (
            len(model.terms) > MOST_TERMS
        )
        yield f"PERMANOVA, {result.options.term_tests} tests{shown_terms} ({_basis(scene, model.objects)}):"
        for term in model.terms[:MOST_TERMS]:
            found = _f_test(term.f, term.df, model.residual_df, term.r2, term.p) if term.df else "aliased"
            yield f"{shown(term.term)}: {found}{_how(scene, term.permuted)}."
    elif fit and (test := fit.permanova):
        found = _f_test(test.f, *fit.freedom, test.r2, test.p)
        basis = _basis(scene, fit.objects) + _how(scene, fit.permuted)
        yield f"PERMANOVA of {shown(fit.name)}: {found} ({basis})."
    if fit and fit.dispersion and fit.dispersion.p is not None:
        found = _f_test(fit.dispersion.f, *fit.freedom, None, fit.dispersion.p)
        yield f"Test of equal dispersion by {shown(fit.name)}: {found}."
    if (mantel := result.mantel) and mantel.p is not None:
        basis = _basis(scene, mantel.objects) + _how(scene, "within_strata")
        yield f"Mantel test: r = {mantel.pearson:.3f}, p = {mantel.p:.3g} ({basis})."


def _f_test(f: float | None, df: int, residual_df: int, r2: float | None, p: float | None) -> str:
    parts = {f"F({df}, {residual_df}) = {{:.2f}}": f, "R² = {:.3f}": r2, "p = {:.3g}": p}
    return ", ".join(form.format(value) for form, value in parts.items() if value is not None)


def _basis(scene: Scene, objects: int) -> str:
    """Say what a test rests on: its objects, if they are not all, and its permutations."""
    options = scene.embedding.options
    some = f"{objects:,} of {scene.size:,} {noun_of(options)}s, " * (objects < scene.size)
    return f"{some}{options.permutations:,} permutations"


def _how(scene: Scene, permuted: Permuted | None) -> str:
    """Say how the strata restricted a test's permutations."""
    if (strata := scene.embedding.options.strata) is None or permuted is None:
        return ""
    ways = {
        "objects": "freely",
        "within_strata": f"within {shown(strata)}",
        "strata": f"between {shown(strata)}",
    }
    return f", permuted {ways[permuted]}"
