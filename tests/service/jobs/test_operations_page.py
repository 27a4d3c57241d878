import re
from pathlib import Path

from proximap_service.settings import Settings

ROOT = Path(__file__).parents[3]


def names_in(path):
    return {name.lower() for name in re.findall(r"PROXIMAP_([A-Z_]+)", (ROOT / path).read_text())}


def test_the_operators_page_has_every_setting_and_no_other():
    assert names_in("docs/operations.md") - {"port"} == set(Settings.model_fields)


def test_the_compose_file_uses_real_settings():
    assert names_in("compose.yaml") <= set(Settings.model_fields)
