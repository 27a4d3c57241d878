"""Frames of an animation: a map of how shares move together, redrawn each week without jumps.

Each frame is one job. `fixed_from_job` gives the shares their places in the frame before, and `fixed_weight`
lets them drift from there. The returns are simulated, and shares join and leave the index. Needs httpx.
"""

import os
import sys

import httpx
import numpy as np

FRAMES, WINDOW, STEP = int(sys.argv[1]) if sys.argv[1:] else 140, 60, 5  # The last two are in trading days.

key = os.environ.get("PROXIMAP_KEY")
service = httpx.Client(
    base_url=os.environ.get("PROXIMAP_URL", "http://localhost:8000"),
    headers={"Authorization": f"Bearer {key}"} if key else {},
    timeout=90,
)
random = np.random.default_rng(0)
days, shares = WINDOW + STEP * FRAMES, 70
market, sectors = random.normal(size=days), random.normal(size=(8, days))
returns = random.random((shares, 1)) * market + sectors[np.arange(shares) % 8]
returns += 1.2 * random.normal(size=(shares, days))
joins, leaves = random.integers(-3 * FRAMES, FRAMES, shares), random.integers(0, 4 * FRAMES, shares)


def data_of(frame: int) -> dict:
    """The latest returns of the shares that are in the index at this frame."""
    listed = np.flatnonzero((joins <= frame) & (frame < leaves))
    latest = returns[listed, frame * STEP : frame * STEP + WINDOW]
    return {"points": latest.tolist(), "labels": [f"S{share}" for share in listed], "metric": "correlation"}


job_ids, before, jumps, stresses = [], {}, [], []
for frame in range(FRAMES):
    calm = {"fixed_from_job": job_ids[-1], "fixed_weight": 0.15} if job_ids else {}
    job = service.post("/v1/jobs", json=data_of(frame) | calm).raise_for_status().json()
    job_ids.append(job["id"])
    while job["status"] in ("queued", "running"):
        job = service.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=60"}).json()
    result = service.get(f"/v1/jobs/{job['id']}/result").raise_for_status().json()
    places = dict(zip(result["labels"], np.array(result["coordinates"]), strict=True))  # Draw these.

    radius = np.sqrt(np.var(result["coordinates"], axis=0).sum())
    jumps += [np.linalg.norm(places[name] - before[name]) / radius for name in places.keys() & before.keys()]
    free = service.post("/v1/embeddings", json=data_of(frame)).raise_for_status().json()
    stresses.append([result["stress"]["stress1"], free["stress"]["stress1"]])
    before = places

calm_stress, free_stress = np.mean(stresses, axis=0)
print(f"The longest move between two of the {FRAMES} frames is {max(jumps):.2f} of the map's radius.")
print(f"The mean Stress-1 is {calm_stress:.4f}; free maps have {free_stress:.4f}.")

for job_id in job_ids:
    service.delete(f"/v1/jobs/{job_id}")
