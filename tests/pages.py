"""The pages of the docs, and their examples."""

import re

from tests.conftest import ROOT

PAGES = [
    "README.md",
    "CHANGELOG.md",
    *sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md")),
]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def examples_of(page, language, url=None):
    """With `url`, they call that service in place of the one on port 8000."""
    found = [code for kind, code in FENCED.findall(text_of(page)) if kind == language]
    return [re.sub(r"(http://)?localhost:8000", url, code) for code in found] if url else found
