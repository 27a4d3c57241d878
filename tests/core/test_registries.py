"""A new transform, solver or analysis is one new file, and its name in the options."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import proximap
from tests.copying import copy_of
from tests.service.live import COMMAND

SQUARE_ROOT = """
import numpy as np
from proximap.objectives.transformed import Transformed

class Root(Transformed):
    def regress(self, distances):
        roots = np.sqrt(self.pairs.scaled)
        return roots * (self.pairs.weigh(roots) @ distances) / (self.pairs.weigh(roots) @ roots)

TRANSFORM = Root
"""
ON_A_LINE = """
import numpy as np
from proximap.results import TraceEntry
from proximap.solvers.task import Solution

def solve(task, run):
    return Solution(coordinates=np.arange(task.size)[:, None] * [1.0, 0], trace=[TraceEntry(0, "line", 0, 0)])
"""
WIDTH = """
def analyse(solved):
    return float(solved.result.coordinates[:, 0].max() - solved.result.coordinates[:, 0].min())
"""


@pytest.fixture
def package(tmp_path):
    return copy_of(proximap, tmp_path)


def insert(path, before, text):
    source = path.read_text()
    assert before in source
    path.write_text(source.replace(before, before + text, 1))


def command(package, *arguments, body=None):
    paths = os.pathsep.join(filter(None, [str(package.parent), os.environ.get("PYTHONPATH")]))
    given = {"input": json.dumps(body), "capture_output": True, "text": True}
    return subprocess.run(
        [sys.executable, COMMAND, *arguments], env=os.environ | {"PYTHONPATH": paths}, **given
    )


def test_throwaway_parts_work_from_the_command_and_are_in_openapi(package, random):
    (package / "objectives/transforms/root.py").write_text(SQUARE_ROOT)
    (package / "solvers/line.py").write_text(ON_A_LINE)
    (package / "analyses/width.py").write_text(WIDTH)
    for table, name in (("Transform", "root"), ("Method", "line"), ("Extra", "width")):
        insert(package / "options.py", f"{table} = Literal[", f'"{name}", ')
    field = '    width: float | None = part("With include=width.", default=None)\n'
    insert(package / "results.py", 'part("With include=shepard.", default=None)\n', field)

    def embed(**body):
        done = command(package, "embed", "-", body=body)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    for size, method in ((20, "auto"), (200, "auto"), (20, "smacof")):
        distances = pdist(random.random((size, 2)))
        found = embed(condensed=list(distances**2), transform="root", method=method)
        assert np.corrcoef(pdist(found["coordinates"]), distances)[0, 1] > 1 - 1e-8
        assert found["converged"]
    assert embed(condensed=[3, 4, 5], method="line", include=["width"])["width"] == 2
    schemas = json.loads(command(package, "openapi").stdout)["components"]["schemas"]
    assert "root" in schemas["TransformChoice"]["enum"]
    assert "width" in schemas["Embedding"]["properties"]


def test_a_name_without_a_module_fails_at_import(package):
    insert(package / "options.py", "Transform = Literal[", '"root", ')
    done = command(package, "embed", "-", body={"condensed": [3, 4, 5]})
    assert "No module named 'proximap.objectives.transforms.root'" in done.stderr


def test_a_module_without_a_name_is_refused(package):
    (package / "objectives/transforms/root.py").write_text(SQUARE_ROOT)
    done = command(package, "embed", "-", body={"condensed": [3, 4, 5], "transform": "root"})
    assert "`transform` must be one of ratio, interval, ordinal" in done.stderr
