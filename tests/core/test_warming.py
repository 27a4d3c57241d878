import subprocess
import sys

SCRIPT = """
import gc, numpy as np, proximap
from benchmarks import scenes
from proximap.kernels.compiler import Kernel, kernel
from proximap.kernels.indirect import Callee

def compiled():
    found = set()
    for each in gc.get_objects():
        if type(each) is Kernel:
            forms = {form: len(dispatcher.signatures) for form, dispatcher in each.dispatchers.items()}
            # Two sets of types in one form would share an index in the cache.
            assert set(forms.values()) <= {1}, (each.function, forms)
        elif type(each) is Callee:
            forms = each.compiled
        else:
            continue
        found |= {(each.function.__name__, str(form)) for form in forms or ["unused"]}
    return found

# A kernel that warming cannot know of, to show that the check finds one.
@kernel
def forgotten():
    return 0

proximap.warm_up()
before = compiled()
random = np.random.default_rng(0)
OPTIONS = [{"dimensions": 1}, {"dimensions": 3}, {"dimensions": 5}, {"transform": "interval"}]
OPTIONS += [{"dimensions": 3, "transform": "ordinal"}, {"weighting": "sammon"}]
for size in (9, 700):
    points = random.random((size, 4))
    square = np.abs(points[:, None] - points).sum(axis=2)
    square.flags.writeable = size == 9
    gappy = np.where(square < (9 if size == 9 else 0.4), square, np.nan)
    gappy[0] = gappy[:, 0] = square[0]
    proximap.embed(square.T.astype(np.float32), method="classical", correction="cailliez")
    for data in ({"distances": square, "weights": square}, {"distances": gappy}, {"points": points}):
        for method in ("auto", "smacof", "geometric"):
            for options in OPTIONS:
                found = proximap.embed(**data, **options, method=method, max_iterations=30, starts=2)
    proximap.project(found, square[:3])
proximap.embed(points=random.random((5001, 3)))
proximap.embed(points=np.vstack([points[:20], [1e9, 0, 0, 0]]))
proximap.embed(points=scenes.sparse_counts(60, 2, 0.5, 0), metric="braycurtis", transform="ordinal")
for size in (150, 400):
    proximap.embed(pairs=scenes.ranges("U", size, 0, partners=20).pairs)
    proximap.embed(pairs=scenes.strip(size, 2, 0).pairs, initial=scenes.strip(size, 2, 1).truth)
survey = scenes.survey("hall", 0, size=100)
proximap.embed(pairs=survey.pairs, fixed=survey.fixed, loss="robust")
proximap.embed(edges=survey.pairs)
wide = random.random((60, 400), np.float32)
proximap.embed(points=wide, metric="cosine", neighbours=9, shortest_paths=True)
for transform in ("ratio", "interval", "ordinal"):
    proximap.embed(preferences=points[:30], transform=transform, starts=2)
    for differences in ("indscal", "idioscal", "none"):
        sources = [square[:20, :20], square[20:40, 20:40]]
        proximap.embed(sources=sources, differences=differences, transform=transform, starts=3)
proximap.embed(square[:30, :30], transform="spline", include=["stability", "significance"], replicates=3)
unused = {name for name, types in before if types == "unused"}
print(*sorted(unused), *sorted(compiled() - before), sep="\\n")
"""


def test_warming_reaches_every_kernel_in_every_form_that_solves_use():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "forgotten\n"
