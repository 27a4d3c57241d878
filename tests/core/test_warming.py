import subprocess
import sys

SCRIPT = """
import numpy as np, proximap
from numba.core.dispatcher import Dispatcher
import gc

def compiled():
    return sum(len(found.signatures) for found in gc.get_objects() if isinstance(found, Dispatcher))

proximap.warm_up()
before = compiled()
random = np.random.default_rng(0)
for size in (9, 700):
    points = random.random((size, 4))
    square = np.abs(points[:, None] - points).sum(axis=2)
    square.flags.writeable = size == 9
    gappy = np.where(square < (9 if size == 9 else 0.4), square, np.nan)
    gappy[0] = gappy[:, 0] = square[0]
    proximap.embed(square.T.astype(np.float32), method="classical", correction="cailliez")
    for data in ({"distances": square, "weights": square}, {"distances": gappy}, {"points": points}):
        for method in ("auto", "smacof", "geometric"):
            for options in ({"dimensions": 5}, {"transform": "interval"}, {"weighting": "sammon"}):
                found = proximap.embed(**data, **options, method=method, max_iterations=30, starts=2)
    proximap.project(found.coordinates, square[:3])
proximap.embed(points=random.random((5001, 3)))
print(before, compiled())
"""


def test_nothing_is_left_to_compile_after_warming_up():
    before, after = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, check=True
    ).stdout.split()
    assert int(before) == int(after) > 0
