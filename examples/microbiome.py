"""From a count table and a metadata file to a map, its statistics and a figure.

The study is simulated, and written as QIIME 2 exports one: feature-table.tsv has a column for each sample,
and metadata.tsv a row. Needs httpx and numpy, and also writes pcoa.pdf and pcoa-by-ph.svg.
"""

import os
from pathlib import Path

import httpx
import numpy as np

TABLE, METADATA = Path("feature-table.tsv"), Path("metadata.tsv")
SITES = ["gut", "palm", "tongue"]


def simulate_study(samples: int = 90, taxa: int = 200) -> None:
    """Body site and pH shape the communities. Age does not."""
    random = np.random.default_rng(0)
    sites, ph, ages = (
        np.arange(samples) % 3,
        random.normal(6.8, 0.5, samples),
        random.integers(20, 70, samples),
    )
    logs = random.normal(0, 0.5, (3, taxa))[sites] + np.outer(ph - 6.8, random.normal(0, 0.7, taxa))
    counts = random.poisson(np.exp(logs + random.normal(1, 1, taxa) + random.normal(0, 0.7, logs.shape)))
    names = [f"S{number}" for number in range(1, samples + 1)]
    table = [["#OTU ID", *names], *([f"OTU{number}", *row] for number, row in enumerate(counts.T, 1))]
    metadata = [
        ["#SampleID", "body-site", "pH", "age"],
        ["#q2:types", "categorical", "numeric", "numeric"],
        *([names[at], SITES[sites[at]], f"{ph[at]:.1f}", ages[at]] for at in random.permutation(samples)),
    ]
    for path, rows in ((TABLE, table), (METADATA, metadata)):
        path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def call(method: str, path: str, **arguments: object) -> httpx.Response:
    url, key = os.environ.get("PROXIMAP_URL", "http://localhost:8000"), os.environ.get("PROXIMAP_KEY")
    headers = {"Prefer": "wait=60"} | ({"Authorization": f"Bearer {key}"} if key else {})
    response = httpx.request(method, url + path, headers=headers, timeout=90, **arguments)
    if response.is_error:
        raise SystemExit(response.json()["detail"])
    return response


simulate_study()
# The format implies Bray-Curtis distances between samples that are rarefied to one depth.
options = {
    "method": "classical",
    "group_column": "body-site",
    "include": "variables,features",
}
files = {"data": TABLE.read_bytes(), "variables": METADATA.read_bytes()}
job = call("POST", "/v1/jobs", params=options, files=files).json()
path = f"/v1/jobs/{job['id']}"
while job["status"] in ("queued", "running"):
    job = call("GET", path).json()

fits = {fit["name"]: fit for fit in call("GET", f"{path}/result").json()["variables"]}
for name in ("body-site", "pH", "age"):
    permanova = fits[name]["permanova"]
    print(f"{name} explains {permanova['r2']:.1%} of the variation (PERMANOVA, p = {permanova['p']:.3f}).")

for file, choices in {
    "pcoa.pdf": {"format": "pdf"},
    "pcoa-by-ph.svg": {"colour": "pH", "shape": "body-site", "features": 0},
}.items():
    Path(file).write_bytes(call("GET", f"{path}/plots/map", params=choices).content)
call("DELETE", path)
