"""The programs in examples/, against the live service."""

import re
import sys
from pathlib import Path

from PIL import Image

from tests.service.plots.pictures import texts
from tests.service.tools import program, run

EXAMPLES = Path(__file__).parents[2] / "examples"


def number(pattern, printed):
    return float(re.search(pattern.replace("#", r"(\d+(?:\.\d+)?)"), printed)[1])


def test_the_tour_with_curl(server, tmp_path):
    program("curl")
    program("jq")
    printed = run(EXAMPLES / "tour.sh", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert printed.startswith("label,x1,x2\nAthens,")
    assert "\nsucceeded\n" in printed
    assert "Warsaw" in texts((tmp_path / "cities.svg").read_bytes())


def test_the_cities_come_to_lie_near_their_true_places(server, tmp_path):
    printed = run(program("node"), EXAMPLES / "cities.mjs", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert number("Stress-1 is #", printed) < 0.01
    assert number("lie # miles", printed) < 25


def test_the_tumours_classes_part_on_the_map(server, tmp_path):
    printed = run(sys.executable, EXAMPLES / "features.py", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert number("Stress-1 is #", printed) < 0.18
    assert number("#% of tumours", printed) > 85
    with Image.open(tmp_path / "tumours.png") as image:
        assert image.format == "PNG"


def test_devices_are_located_despite_echoes(server, tmp_path):
    printed = run(sys.executable, EXAMPLES / "devices.py", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert number("within # m", printed) < 0.2
    assert abs(number("# ranges were set aside", printed) - number("# were echoes", printed)) <= 1


def test_a_map_grows_while_its_old_items_stay_still(server, tmp_path):
    printed = run(sys.executable, EXAMPLES / "growing.py", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert number("# of the 1,700 old items moved", printed) == 0
    assert number("new one moved by #%", printed) < 2
    assert number("Stress-1 is #", printed) < 1.02 * number("fresh map has #", printed)


def test_a_count_table_and_its_metadata_give_statistics_and_figures(server, tmp_path):
    printed = run(sys.executable, EXAMPLES / "microbiome.py", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert number("body-site .* p = #", printed) == number("pH .* p = #", printed) == 0.001
    assert number("age .* p = #", printed) > 0.05
    assert (tmp_path / "pcoa.pdf").read_bytes().startswith(b"%PDF-")
    assert {"pH", "body-site", "tongue"} <= set(texts((tmp_path / "pcoa-by-ph.svg").read_bytes()))


def test_several_judges_give_a_map_whose_axes_are_the_attributes(server, tmp_path):
    printed = run(sys.executable, EXAMPLES / "judges.py", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert max(number("sugar lies # degrees", printed), number("fizz lies # degrees", printed)) < 10
    assert number("suits judge # least", printed) == 7
    assert {"sugar", "fizz", "cider"} <= set(texts((tmp_path / "drinks.svg").read_bytes()))
    assert "judge 7" in texts((tmp_path / "judges.svg").read_bytes())


def test_an_animation_has_no_jumps_and_little_more_stress(server, tmp_path):
    printed = run(sys.executable, EXAMPLES / "animation.py", "20", cwd=tmp_path, PROXIMAP_URL=server.url)
    assert 0.05 < number("frames is # of", printed) < 1
    assert number("Stress-1 is #", printed) < 1.1 * number("free maps have #", printed)


def test_moving_pictures_give_a_table_and_a_figure(server, shared, tmp_path):
    program("curl")
    program("jq")
    folder = shared / "formats" / "moving_pictures"
    printed = run(EXAMPLES / "moving_pictures.sh", folder, cwd=tmp_path, PROXIMAP_URL=server.url)
    assert re.search(r"permanova,body-site,,,34,3,29,8\.\d+,0\.4\d+,,0\.001,,within_strata", printed)
    assert printed.count("pairwise,body-site") == 6
    assert (tmp_path / "pcoa.pdf").read_bytes().startswith(b"%PDF-")
