"""What the map shows of variables, features, stability and fixed points."""

import json
import subprocess
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from scipy.stats import chi2

import proximap
from proximap import Data, InputError, Stability, Variable
from proximap.inputs.metadata import variables_of
from proximap_service.plots import diagnostics
from proximap_service.plots.coding import MISSING_COLOUR, RAMP, Gradient
from proximap_service.plots.details import Details, details_of
from proximap_service.plots.drawing import draw
from proximap_service.plots.map import map_figure
from proximap_service.plots.options import MapOptions
from proximap_service.plots.parts import NotApplicableError, completed
from proximap_service.plots.style import COLOURS
from tests.service.plots.pictures import dots, paths, texts
from tests.service.plots.test_drawing import AWKWARD, mapped
from tests.service.tools import font, program

# The expected values for this map are vegan 2.7's.
MAP = np.array(
    [[0, 2, 1, 3, 5, 6, 8, 7, 4, 9], [1, 0, 3, 2, 4, 7, 5, 9, 6, 8], [4, 1, 3, 0, 6, 4, 9, 5, 8, 7]], float
).T
SITE = Variable("site", categories=["a"] * 4 + ["b"] * 6)
PH = Variable("pH", numbers=np.array([5, 6, np.nan, 7, 6, 8, 5, 9, 4, 7]))
DEPTH = Variable("depth", numbers=np.array([3.0, 0, 2, 1, 7, 1, 9, 0, 8, 4]))


def svg_of(embedding, details=None, **options):
    return draw(embedding, "map", MapOptions(**options), details)


def small(*variables, scale=1, **options):
    return svg_of(mapped(10, coordinates=MAP * scale), Details([SITE, PH, DEPTH, *variables]), **options)


def solved(data, **options):
    embedding = proximap.embed(**data, **options)
    given = Data(**data)
    return embedding, details_of(embedding, given, variables_of(given, embedding.options))


def on_map(svg, points, corners):
    """Corners in the picture, taken to the map's units by way of the dots of its `points`."""
    centres = dots(svg)[0] * [1, -1]
    return (corners - centres.min(axis=0)) * np.ptp(points, axis=0) / np.ptp(centres, axis=0) + points.min(
        axis=0
    )


def outlines(svg, points, name):
    """Eight points on each ellipse: the ends of its Bézier curves."""
    return [on_map(svg, points, path[:24:3]) for path in paths(svg, name)]


def arrows(svg, count):
    """Each from the start of its shaft to the point of its head."""
    parts = [paths(svg, f"arrow-{number + 1}") for number in range(count)]
    return np.array([head[1] - shaft[0] for shaft, head in parts])


def colours_by_x(svg):
    centres, colours = dots(svg)
    return np.array(colours)[np.argsort(centres[:, 0])][MAP[:, 0].astype(int)].tolist()


@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
@pytest.mark.parametrize(
    ("kind", "areas"), [("groups", [6.274247, 65.203888]), ("means", [1.568562, 10.867315])]
)
def test_ellipses_are_those_of_ordiellipse(kind, areas, scale):
    svg = small(colour="site", ellipses=[kind], x=3, y=1, scale=scale)
    found = outlines(svg, MAP[:, [2, 0]], kind)
    assert [outline.mean(axis=0) for outline in found] == pytest.approx(
        np.array([[2, 1.5], [6.5, 6.5]]), abs=1e-5
    )
    forms = [2 * np.cov(outline.T, bias=True) for outline in found]
    assert [np.pi * np.linalg.det(form) ** 0.5 for form in forms] == pytest.approx(areas, rel=1e-4)
    shrunk = 6**-0.5 if kind == "means" else 1
    for offset in shrunk * (np.array([[11.079315, 7.154188], [9.738065, 10.167434]]) - 6.5):
        assert offset @ np.linalg.solve(forms[1], offset) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        ({}, [[-0.0279071, 0.4744205], [0.3148989, -0.1771306]]),
        ({"x": 3, "y": 1}, [[-0.5782346, 0.6059779], [0.8222664, -0.2554504]]),
        ({"x": 2, "y": 3}, [[0.6568290, -0.6392726], [-0.3823130, 0.8448732]]),
    ],
)
def test_arrows_are_those_of_envfit_on_the_plotted_axes(axes, expected):
    svg = small(arrows=["pH", "depth"], **axes)
    found, longest = arrows(svg, 2), np.linalg.norm(expected, axis=1).max()
    assert found * longest / np.linalg.norm(found, axis=1).max() == pytest.approx(
        np.array(expected), abs=3e-3
    )
    assert any(f"The longest has r = {longest:.2f}." in text for text in texts(svg))


@pytest.mark.parametrize(("x", "y"), [(1, 2), (4, 2), (3, 1)])
def test_the_leading_features_are_those_that_the_plotted_axes_explain_best(x, y):
    counts = np.random.default_rng(x).poisson(3, (30, 12)).astype(float)
    names = [f"taxon {number}" for number in range(12)]
    embedding = proximap.embed(
        points=counts, features=names, metric="braycurtis", dimensions=4, include="features"
    )
    # Turned and moved, so that the axes are correlated and off centre.
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    fits = [replace(fit, direction=fit.direction @ turn) for fit in embedding.features]
    embedding = replace(embedding, coordinates=embedding.coordinates @ turn + 5, features=fits)
    design = np.column_stack([embedding.coordinates[:, [x - 1, y - 1]], np.ones(30)])
    slopes, left = np.linalg.lstsq(design, counts)[:2]
    lengths = np.sqrt(1 - left / (30 * counts.var(axis=0)))
    best = np.argsort(-lengths)[:3]
    expected = (slopes[:2] / np.linalg.norm(slopes[:2], axis=0) * lengths / lengths.max()).T[best]
    svg = svg_of(embedding, x=x, y=y, features=3)
    assert [text for text in texts(svg) if text in names] == [names[at] for at in best]
    found = arrows(svg, 3)
    assert found / np.linalg.norm(found[0]) == pytest.approx(expected, abs=3e-3)


def test_a_stability_ellipse_has_the_covariance_of_the_plotted_axes():
    roots = np.random.default_rng(0).normal(size=(10, 3, 3))
    embedding = mapped(
        10, coordinates=MAP, stability=Stability("features", 100, covariances := roots @ roots.mT)
    )
    found = outlines(svg_of(embedding, x=3, y=2, level=0.8), MAP[:, [2, 1]], "stability")
    for outline, centre, covariance in zip(found, MAP[:, [2, 1]], covariances[:, :0:-1, :0:-1], strict=True):
        offsets = outline - centre
        assert np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=1) == pytest.approx(
            chi2.ppf(0.8, 2), 1e-3
        )
    assert not paths(svg_of(embedding, ellipses=["none"]), "stability")


def test_ellipses_leave_out_the_shallow_samples_that_the_tests_do():
    counts = np.random.default_rng(0).poisson(np.repeat([[60, 5, 20, 40], [10, 50, 40, 20]], 8, axis=0))
    counts[0] = [0, 1, 0, 0]
    options = {"preprocess": ["rarefy"], "depth": 80, "metric": "braycurtis", "method": "classical"}
    embedding = proximap.embed(points=counts, groups=[*"a" * 8, *"b" * 8], include=["variables"], **options)
    svg, points = svg_of(embedding), embedding.coordinates
    centres = [outline.mean(axis=0) for outline in outlines(svg, points, "groups")]
    assert centres == pytest.approx(np.array([points[1:8].mean(axis=0), points[8:].mean(axis=0)]), abs=1e-4)
    assert all(
        each in " ".join(texts(svg))
        for each in ("rarefied to 80 reads", "(15 of 16 samples, 999 permutations)")
    )


def test_too_many_objects_get_no_stability_ellipses():
    embedding = mapped(5001, stability=Stability("features", 100, np.tile(np.eye(2), (5001, 1, 1))))
    assert len(map_figure(embedding, MapOptions()).axes[0].collections) == 1
    with pytest.raises(InputError, match="at most 5,000"):
        svg_of(embedding, ellipses="stability")


def test_numbers_follow_the_colour_bar_and_a_gap_is_shown_as_one():
    svg = small(colour="pH")
    colours = colours_by_x(svg)
    assert [colours[at] for at in (8, 7, 2)] == [to_hex(RAMP[0]), to_hex(RAMP[-1]), MISSING_COLOUR]
    assert colours[0] == colours[6] == to_hex(RAMP[round(0.2 * (len(RAMP) - 1))])
    assert {"pH", "(missing)"} <= set(texts(svg))
    assert "(missing)" not in texts(small(colour="depth"))


@pytest.mark.parametrize(
    "ends",
    [(4, 9), (-1e308, 1e308), (1e-300, 3e-300), (2e9, 2e9 + 1), (-0.3, 0.1), (0, 1e-320)],
)
def test_a_colour_bar_s_ticks_stand_at_their_values(ends):
    ticks = Gradient.of(np.array(ends, float)).ticks
    assert len(ticks) >= 2
    for text, share in ticks.items():
        value = float(text.replace("\N{MINUS SIGN}", "-"))
        assert (value / 2 - ends[0] / 2) / (ends[1] / 2 - ends[0] / 2) == pytest.approx(share, abs=1e-3)


def test_numbers_that_differ_only_by_rounding_have_one_colour():
    gradient = Gradient.of(np.array([0.3, 0.1 + 0.2]))
    assert (gradient.ticks, len(set(gradient.codes))) == ({"0.3": 0.5}, 1)


def test_shapes_follow_their_variable():
    wet = Variable("wet", numbers=np.array([10, 2, 2, 10, 2, np.nan, 10, 2, 2, 10]))
    figure = map_figure(mapped(10, coordinates=MAP), MapOptions(shape="wet"), Details([wet]))
    (drawn,) = figure.axes[0].collections
    corners = {
        x: len(path.vertices) for (x, _), path in zip(drawn.get_offsets(), drawn.get_paths(), strict=True)
    }
    circle, triangle, cross = 26, 4, 13
    assert [corners[x] for x in MAP[:, 0]] == [{2: circle, 10: triangle}.get(v, cross) for v in wet.numbers]
    assert [text.get_text() for text in figure.texts][:4] == ["wet", "2", "10", "(missing)"]


def test_groups_that_copy_a_variable_take_its_name_and_many_numbers_a_colour_bar():
    details = Details([PH, SITE, many := Variable("age", numbers=np.arange(10) + 0.5)])
    by_site = svg_of(mapped(10, coordinates=MAP, groups=SITE.categories), details)
    assert "site" in texts(by_site)
    assert colours_by_x(by_site) == [COLOURS[0]] * 4 + [COLOURS[1]] * 6
    assert paths(svg_of(mapped(10, groups=list(map(str, many.numbers))), details), "colour-bar")
    assert set(dots(svg_of(mapped(10, groups=SITE.categories), details, colour="none"))[1]) == {COLOURS[0]}


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({"colour": "sight"}, "colour", "Did you mean"),
        ({"shape": "age"}, "shape", "too many"),
        ({"arrows": ["site"]}, "arrows", "has categories"),
        ({"arrows": ["flat"]}, "arrows", "no direction"),
        ({"colour": "pH", "ellipses": ["groups"]}, "ellipses", "needs categories"),
        ({"ellipses": ["none", "groups"]}, "ellipses", "either"),
    ],
)
def test_a_choice_that_makes_no_sense_is_refused(options, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        small(Variable("age", numbers=np.arange(10.0)), Variable("flat", numbers=np.ones(10)), **options)
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("options", "part"), [({"features": 3}, "features"), ({"ellipses": "stability"}, "stability")]
)
def test_a_part_that_the_job_lacks_is_named(options, part):
    with pytest.raises(NotApplicableError, match=f"include={part}"):
        small(**options)


def test_a_map_of_one_dimension_has_no_ellipses_or_arrows():
    data = {"points": MAP, "groups": SITE.categories, "variables": [DEPTH]}
    embedding, details = solved(data, dimensions=1, include=["variables", "features"], permutations=19)
    assert not paths(svg_of(embedding, details), "groups") + paths(svg_of(embedding, details), "arrow-1")
    for options in ({"ellipses": "groups"}, {"arrows": "depth"}, {"features": 1}):
        with pytest.raises(InputError, match="two dimensions"):
            svg_of(embedding, details, **options)


def test_dune_by_default_has_what_vegan_finds(shared):
    dune = json.loads((shared / "reference/models/dune_variables.json").read_text())
    data = {name: dune[name] for name in ("points", "labels", "features", "variables")}
    embedding, details = solved(
        data | {"groups": dune["variables"]["Management"]},
        method="classical",
        metric="braycurtis",
        include=["variables", "features"],
    )
    shown = texts(svg := svg_of(embedding, details))
    assert {"A1", "Management", "BF", *dune["labels"]} <= set(shown)
    assert len(set(shown) & set(dune["features"])) == 6
    assert len(paths(svg, "groups")) == 4
    expected = dune["fits"]["Management"]["permanova"]
    assert any(
        f"Management: F(3, 16) = {expected['f']:.2f}, R² = {expected['r2']:.3f}" in text for text in shown
    )


@pytest.mark.parametrize(("size", "seed"), [(12, 0), (40, 1), (500, 2)])
def test_no_text_of_a_full_figure_is_covered_or_cut(size, seed):
    random = np.random.default_rng(seed)
    names = [*AWKWARD, "W" * 200, *(f"site {number}" for number in range(20))]
    counts = random.poisson(3, (size, len(names)))
    variables = {f"{name} {name}": counts[:, at] + random.random(size) for at, name in enumerate(names[:12])}
    variables |= {
        "M" * 90: random.choice(names, size).tolist(),
        "few": random.choice(names[:3], size).tolist(),
    }
    embedding, details = solved(
        {"points": counts, "features": names, "variables": variables, "labels": list(map(str, range(size)))},
        method="classical",
        include=["variables", "features"],
        permutations=19,
    )
    arrowed = list(variables)[:11]
    for options in (
        {"colour": "M" * 90, "shape": "M" * 90, "features": 30},
        {"colour": "few", "shape": "M" * 90, "arrows": arrowed, "caption": False, "labels": True},
        {"colour": arrowed[1], "shape": "few", "ellipses": ["groups", "means"], "level": 0.999},
    ):
        figure = map_figure(embedding, MapOptions(**options), details)
        (axes,) = figure.axes
        written: list[Text] = [*figure.texts, *axes.texts, axes.xaxis.label, axes.yaxis.label]
        for text in written:
            text.set_parse_math(False)
        figure.draw_without_rendering()
        boxes = [text.get_window_extent().padded(-0.6) for text in written]
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
        assert len(axes.texts) >= len(axes.patches)  # Each arrow is named.


def test_arrows_do_not_depend_on_the_axes_that_are_not_plotted():
    random = np.random.default_rng(0)
    points = random.normal(size=(40, 6)) * [6, 5, 4, 3, 2, 1]
    weak = {f"weak {index}": points[:, 0] + 14 * random.normal(size=40) for index in range(30)}
    data = {"points": points, "variables": weak | {"hidden": points[:, 3]}}
    flat, deep = (
        texts(svg_of(*solved(data, method="classical", include="variables", dimensions=count)))
        for count in (2, 5)
    )
    assert flat == deep
    assert "hidden" not in deep
    assert any(text.startswith("Arrows: the 8 longest of") for text in deep)


def test_hulls_and_paths_lie_where_they_should():
    day = Variable("day", categories=["10", "-1", "2", "0.5", *"123456"])
    svg = small(day, colour="site", hulls=True, join="site", order="day")
    hull = on_map(svg, MAP[:, :2], paths(svg, "hulls")[0])
    assert {tuple(each) for each in hull.round(1).tolist()} == {tuple(each) for each in MAP[:4, :2].tolist()}
    arrows = [on_map(svg, MAP[:, :2], each) for each in paths(svg, "paths")]
    assert len(arrows) == 8
    assert np.array([each[0] for each in arrows[:3]]) == pytest.approx(MAP[[1, 3, 2], :2], abs=0.05)


def test_features_are_named_by_taxon_and_only_long_names_are_numbered():
    names = ["k__Bacteria; g__Dorea; s__", "a name that is far too long to stand on a map", "short"]
    embedding = proximap.embed(points=MAP, features=names, method="classical", include="features")
    shown = texts(svg_of(embedding, caption=False))
    assert {"Dorea", "F1", f"F1: {names[1]}", "short"} <= set(shown)
    hashes = [letter * 32 for letter in "abc"]
    alike = proximap.embed(points=MAP, features=hashes, taxonomy=["g__A", "g__A", "g__B"], include="features")
    assert {"A (aaaa)", "A (bbbb)", "B"} <= set(texts(svg_of(alike)))
    assert not any("Stress" in text or "Arrows" in text for text in shown)


@pytest.mark.parametrize(
    ("fixed", "marked", "key"), [(4, slice(4), "Fixed"), (140, slice(140, None), "Free")]
)
def test_fixed_objects_are_framed_unless_they_are_the_crowd(fixed, marked, key):
    points = np.random.default_rng(0).random((150, 2))
    embedding = mapped(150, coordinates=points)
    data = Data(points=points, fixed=[*points[:fixed].tolist(), *[None] * (150 - fixed)])
    figure = map_figure(embedding, MapOptions(), details_of(embedding, data, []))
    assert figure.axes[0].lines[0].get_xydata().tolist() == points[marked].tolist()
    assert figure.texts[0].get_text().startswith(key)


def test_the_scree_plot_of_an_iterative_fit_shows_its_scan():
    embedding = proximap.embed(points=MAP, include="dimension_scan")
    scan = embedding.dimension_scan
    assert completed(embedding, "scree", load_data=None) is embedding
    fitted, held_out, suggested = diagnostics.scree_figure(embedding).axes[0].lines
    assert fitted.get_xydata().T.tolist() == [scan.dimensions.tolist(), scan.stress1.tolist()]
    assert held_out.get_ydata().tolist() == scan.held_out_stress1.tolist()
    assert suggested.get_xdata()[0] == scan.suggested
    for count, words in ((5, "5 suggested"), (6, "6 or more suggested")):
        scanned = replace(embedding, dimension_scan=replace(scan, suggested=count))
        assert words in " ".join(texts(draw(scanned, "scree", MapOptions())))


@pytest.mark.parametrize(
    ("name", "family", "font_type"),
    [("Zürich $x$ <b>", "DejaVu Sans", "CID TrueType"), ("東京", "Noto Sans CJK JP", "Type 3")],
)
def test_a_pdf_has_its_text_as_text_in_embedded_fonts(name, family, font_type):
    font(family)
    pdf = svg_of(embedding := mapped(3, labels=[name, "b", "c"]), format="pdf")
    assert pdf == svg_of(embedding, format="pdf")
    text, fonts = (
        subprocess.run(command, input=pdf, capture_output=True, check=True)
        for command in ([program("pdftotext"), "-", "-"], [program("pdffonts"), "-"])
    )
    assert name in text.stdout.decode()
    assert text.stderr == fonts.stderr == b""
    rows = fonts.stdout.decode().splitlines()[2:]
    assert rows
    assert all(font_type in row and "yes yes yes" in row for row in rows)
