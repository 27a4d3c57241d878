"""What editors, notebooks and installers see. .ci/installs does the installing."""

import subprocess
import sys
import tomllib

import proximap
from tests.conftest import ROOT
from tests.service.tools import package


def test_the_library_alone_needs_what_the_whole_product_needs_of_it():
    whole, core = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"] for folder in (".", "core")
    )
    assert core["dependencies"] == whole["dependencies"][: len(core["dependencies"])]
    assert core["requires-python"] == whole["requires-python"]


def test_the_keywords_are_those_of_the_declarations():
    derived = subprocess.check_output([sys.executable, ROOT / "scripts" / "keywords.py"], encoding="utf-8")
    assert derived == (ROOT / "core" / "proximap" / "keywords.py").read_text("utf-8"), "Run `make derived`."


def test_a_type_checker_sees_the_options(tmp_path):
    package("mypy")
    lines = [
        "import proximap",
        "proximap.embed([[0]], include=['quality'], seed=1)",
        "proximap.embed([[0]], method='best')",
        "proximap.embed([[0]], dimension=3)",
    ]
    flags = [
        "--config-file=",
        "--follow-imports=silent",
        "--no-site-packages",
        "--ignore-missing-imports",
        f"--cache-dir={tmp_path}",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, "-c", "\n".join(lines)],
        cwd=ROOT / "core",
        capture_output=True,
        text=True,
    )
    assert {line.split(":")[1] for line in done.stdout.splitlines() if ": error" in line} == {"3", "4"}, (
        done.stdout
    )


def test_a_result_prints_as_a_few_lines(random):
    printed = repr(proximap.embed(points=random.random((500, 4)), method="smacof", max_iterations=2))
    assert printed.startswith("Embedding of 500 objects in 2-D, by smacof (ratio)\nStress-1 0.")
    assert "Warning not_converged" in printed
    assert len(printed) < 500
