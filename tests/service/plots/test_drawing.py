import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.font_manager import fontManager
from PIL import Image
from scipy.spatial.distance import pdist, squareform

import proximap
from proximap_service.plots import diagnostics, fonts
from proximap_service.plots.drawing import draw
from proximap_service.plots.map import map_figure
from proximap_service.plots.options import MapOptions
from proximap_service.plots.parts import completed
from proximap_service.plots.style import COLOURS, RED
from tests.service.plots.pictures import dots, texts
from tests.service.tools import lacking

AWKWARD = [
    "<script>",
    "$\\bad{$",
    "A & B",
    "$x$",
    "\\$",
    "_hidden",
    "]]>--",
    "東京",
    "القاهرة",
    "दिल्ली",
    "🦊",
]


def mapped(size, **parts):
    """An embedding with random coordinates, so that a large one costs no solve."""
    small = proximap.embed(condensed=[3, 4, 5], method="classical")
    return replace(small, **{"coordinates": np.random.default_rng(0).normal(size=(size, 2))} | parts)


def picture(embedding, kind="map", **options):
    return draw(embedding, kind, MapOptions(**options))


@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
@pytest.mark.parametrize(("axes", "columns"), [({}, [0, 1]), ({"x": 3}, [2, 0]), ({"x": 2, "y": 3}, [1, 2])])
def test_the_chosen_axes_have_one_scale(scale, axes, columns):
    coordinates = np.random.default_rng(1).normal(size=(12, 3)) * [9, 3, 1]
    centres, _ = dots(picture(mapped(12, coordinates=coordinates * scale), **axes))
    ratios = np.sort(pdist(centres)) / np.sort(pdist(coordinates[:, columns]))
    assert ratios == pytest.approx(ratios[0], rel=1e-4)
    across = np.sort(coordinates[:, columns[0]])
    assert np.sort(centres[:, 0]) - centres[:, 0].min() == pytest.approx(
        (across - across[0]) * ratios[0], abs=0.05
    )


def test_labels_and_groups_appear_as_typed():
    size = len(AWKWARD)
    assert set(AWKWARD) <= set(texts(picture(mapped(size, labels=AWKWARD))))
    assert set(AWKWARD) <= set(texts(picture(mapped(size, groups=AWKWARD))))
    assert not set(AWKWARD) & set(texts(picture(mapped(size, labels=AWKWARD), labels=False)))
    assert picture(mapped(size, labels=AWKWARD, groups=AWKWARD), format="png").startswith(b"\x89PNG")


def test_what_xml_or_a_line_cannot_hold_is_replaced():
    shown = texts(picture(mapped(3, labels=["a\x00b\uffff", "two\r\nlines", "x" * 1000])))
    assert {"a\ufffdb\ufffd", "two lines", "x" * 59 + "…"} <= set(shown)


@pytest.mark.parametrize("names", [("東", "京"), ("서", "울"), ("द", "ल"), ("ก", "ง")])
def test_a_png_has_each_script_s_own_letters(names):
    if not {"Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai"} <= set(
        fontManager.get_font_names()
    ):
        lacking("the Noto fonts")
    # Without a font, all letters of a script would be the same box.
    first, second = (picture(mapped(1, labels=[name]), format="png") for name in names)
    assert first != second
    assert fonts.LAST_FONT not in fonts.font_for(names, 9).get_family()


@pytest.mark.parametrize(("size", "least"), [(8, 8), (100, 100), (700, 20), (30_000, 20)])
def test_no_label_covers_another_or_leaves_the_axes(size, least):
    figure = map_figure(mapped(size, labels=[f"Sample {index}" for index in range(size)]), MapOptions())
    (axes,) = figure.axes
    boxes = [text.get_window_extent().padded(-0.5) for text in axes.texts]
    assert len(boxes) >= least
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max) for box in boxes)


def test_objects_in_one_place_are_all_named():
    labels = [f"twin {index}" for index in range(20)]
    assert set(labels) <= set(texts(picture(mapped(20, coordinates=np.zeros((20, 2)), labels=labels))))


def test_a_group_has_the_colour_of_its_place_in_the_legend():
    groups = ["g10"] * 3 + ["g2"] * 5
    svg = picture(mapped(8, coordinates=np.arange(16.0).reshape(8, 2), groups=groups))
    centres, colours = dots(svg)
    assert [text for text in texts(svg) if text in groups] == ["g2", "g10"]
    assert [colours[index] for index in np.argsort(centres[:, 0])] == [COLOURS[1]] * 3 + [COLOURS[0]] * 5


def test_the_smallest_of_many_groups_share_an_entry():
    shown = texts(picture(mapped(60, groups=[f"g{index}" for index in range(50)] + ["large"] * 10)))
    assert {"large", "35 other groups"} <= set(shown)


def test_a_million_objects_make_a_small_picture_in_which_one_outlier_shows():
    embedding = mapped(1_000_000, groups=["far"] + ["near"] * 999_999)
    embedding.coordinates[0] = 7, 7
    assert len(picture(embedding)) < 200_000
    pixels = np.asarray(Image.open(io.BytesIO(picture(embedding, format="png"))), int)[:, :1120]
    up, across = np.nonzero(pixels[..., 2] - pixels[..., 0] > 60)  # Only the outlier is blue.
    assert 0 < len(up) <= 36
    assert up.max() < 300 < 900 < across.min()


EDGE_CASES = [
    {"distances": [[0]]},
    {"condensed": [2], "method": "classical"},
    {"condensed": [0, 0, 0], "transform": "ordinal"},
    {"condensed": [3, 4, 5], "dimensions": 1, "transform": "interval"},
    {"condensed": [3e100, 4e100, 9e100], "method": "geometric", "dimensions": 5},
    {"condensed": [3e-100, 4e-100, 9e-100], "method": "smacof", "init": "random"},
]


def drawn(given, kind):
    """The result, and the axes of its plot, which must also make an SVG without a NaN in it."""
    data = proximap.Data(given.get("distances"), given.get("condensed"))
    embedding = completed(proximap.embed(**given), kind, lambda: data)
    assert b"nan" not in picture(embedding, kind)
    figure = map_figure(embedding, MapOptions()) if kind == "map" else diagnostics.FIGURES[kind](embedding)
    return embedding, figure.axes[0]


def assert_in_view(axes, points):
    for values, (low, high) in zip(np.transpose(points), (axes.get_xlim(), axes.get_ylim()), strict=True):
        assert (np.abs(values - (low + high) / 2) <= (high - low) * (0.5 + 1e-9)).all()


@pytest.mark.parametrize("given", EDGE_CASES)
def test_an_edge_case_s_map_has_each_object_in_its_place(given):
    embedding, axes = drawn(given, "map")
    expected = np.pad(embedding.coordinates, ((0, 0), (0, 1)))[:, :2]
    assert sorted(axes.collections[0].get_offsets().tolist()) == sorted(expected.tolist())
    assert_in_view(axes, expected)
    assert len(dots(picture(embedding))[0]) == len(expected)


@pytest.mark.parametrize("given", EDGE_CASES)
def test_an_edge_case_s_shepard_diagram_has_each_pair(given):
    embedding, axes = drawn(given, "shepard")
    expected = sorted(zip(given.get("condensed", []), pdist(embedding.coordinates), strict=True))
    np.testing.assert_allclose(axes.lines[0].get_xydata(), np.reshape(expected, (-1, 2)), rtol=1e-12)
    assert_in_view(axes, axes.lines[0].get_xydata())


@pytest.mark.parametrize("given", EDGE_CASES)
def test_an_edge_case_s_trace_has_each_entry(given):
    embedding, axes = drawn(given, "trace")
    shown = {tuple(point) for line in axes.lines for point in line.get_xydata() if not np.isnan(point[1])}
    assert shown == {(entry.iteration, entry.stress) for entry in embedding.trace}
    assert_in_view(axes, list(shown))


@pytest.mark.parametrize("given", EDGE_CASES)
def test_an_edge_case_s_scree_has_each_eigenvalue(given):
    _, axes = drawn(given, "scree")
    squares = squareform(np.square(given.get("condensed", [])))
    centring = np.eye(len(squares)) - 1 / len(squares)
    expected = np.linalg.eigvalsh(-0.5 * centring @ squares @ centring)[::-1]
    bars = [(bar.get_center()[0], bar.get_height()) for bar in axes.patches]
    np.testing.assert_allclose([height for _, height in sorted(bars)], expected, atol=1e-9 * expected[0])
    assert_in_view(axes, bars)


def test_a_shepard_diagram_shows_the_pairs_and_the_fit(cities):
    embedding = proximap.embed(**cities, transform="interval", include=["shepard"])
    pairs, fit = diagnostics.shepard_figure(embedding).axes[0].lines
    given, found = squareform(cities["distances"]), pdist(embedding.coordinates)
    assert np.array(sorted(map(tuple, pairs.get_xydata()))) == pytest.approx(
        np.array(sorted(zip(given, found, strict=True)))
    )
    assert fit.get_ydata() == pytest.approx(np.polyval(np.polyfit(given, found, 1), np.sort(given)), rel=1e-3)


def test_a_trace_has_a_line_for_each_phase(cities):
    embedding = proximap.embed(**cities, method="geometric", init="random")
    start, sweeps = diagnostics.trace_figure(embedding).axes[0].lines
    assert (start.get_label(), sweeps.get_label()) == ("start", "geometric")
    assert list(sweeps.get_ydata()) == [entry.stress for entry in embedding.trace]
    assert not any("$" in text for text in texts(picture(embedding, "trace")))


def test_negative_eigenvalues_hang_below_the_axis_in_their_own_colour(cities):
    centring = np.eye(8) - 1 / 8
    expected = np.linalg.eigvalsh(-0.5 * centring @ np.square(cities["distances"]) @ centring)[::-1]
    embedding = completed(proximap.embed(**cities), "scree", lambda: proximap.Data(**cities))
    bars = diagnostics.scree_figure(embedding).axes[0].patches
    assert [bar.get_height() for bar in bars] == pytest.approx(expected, abs=1e-3)
    assert [to_hex(bar.get_facecolor()) == RED for bar in bars] == list(expected < -1e-3)
