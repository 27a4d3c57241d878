"""The command imports little, and the service's fork server imports all that it leaves for later."""

import ast
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import proximap
from tests.conftest import ROOT
from tests.service.live import environment

# scipy.linalg is absent because numba itself imports it, when it loads a kernel.
HEAVY = {
    *("asyncio", "dbos", "fastapi", "h5py", "matplotlib", "pandas", "psutil", "pyarrow", "pydantic", "tqdm"),
    *("scipy.sparse", "scipy.spatial", "scipy.special"),
}
COMMAND = "from proximap_service.cli import main; main(sys.argv[1:], standalone_mode=False)"
FORK_SERVER = "from proximap_service.pool.template import load; load()"
SOURCES = ["core/proximap", "service/proximap_service/formats", "service/proximap_service/plots"]


def modules_after(program, *arguments):
    command = [sys.executable, "-c", f"import sys; {program}; print(*sys.modules)", *arguments]
    return set(subprocess.check_output(command, env=environment(), text=True).split())


def imports_in(path):
    """Those inside functions too, and the submodules that scipy loads when they are named."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                yield node.module
            case ast.Attribute(value=ast.Name(id="scipy")):
                yield f"scipy.{node.attr}"


@pytest.mark.parametrize(
    ("name", "flags"),
    [("cities.json", []), ("matrix.csv", ["--method=classical"]), ("matrix.csv", ["--transform=ordinal"])],
)
def test_a_small_matrix_is_mapped_without_the_heavy_modules(tmp_path, name, flags):
    proximap.warm_up()
    square = squareform(pdist(np.random.default_rng(0).random((30, 5)), "cityblock"))
    np.savetxt(tmp_path / "matrix.csv", square, delimiter=",")
    file = (tmp_path if name == "matrix.csv" else ROOT / "examples") / name
    loaded = modules_after(COMMAND, "embed", file, "-o", tmp_path / "map.json", *flags)
    assert "numba" in loaded
    assert loaded & HEAVY == set()


def test_no_request_waits_for_an_import_but_that_of_pyarrow():
    paths = {path for folder in SOURCES for path in (ROOT / folder).rglob("*.py")}
    paths.remove(ROOT / "core/proximap/sklearn.py")  # No request uses the estimator.
    named = {name for path in paths for name in imports_in(path)}
    assert {name.partition(".")[0] for name in named - modules_after(FORK_SERVER)} == {"pyarrow"}
