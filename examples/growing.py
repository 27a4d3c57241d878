"""A map that grows while its items stay still.

New items are shown at once by a projection, and now and then a job takes them into the map. The items are
scikit-learn's copy of Alpaydin and Kaynak's handwritten digits, standing in for embeddings. Needs httpx and
scikit-learn.
"""

import io
import os

import httpx
import numpy as np
from sklearn.datasets import load_digits

key = os.environ.get("PROXIMAP_KEY")
service = httpx.Client(
    base_url=os.environ.get("PROXIMAP_URL", "http://localhost:8000"),
    headers={"Authorization": f"Bearer {key}"} if key else {},
    timeout=90,
)
vectors = load_digits().data.astype(np.float32)
labels = [f"item {number}" for number in range(len(vectors))]


def map_of(count: int, **options: str) -> tuple[str, dict]:
    """A job that maps the first `count` items, and its result."""
    np.savez(body := io.BytesIO(), points=vectors[:count], labels=labels[:count])
    sent = service.post("/v1/jobs", params=options, content=body.getvalue())
    job = sent.raise_for_status().json()
    while job["status"] in ("queued", "running"):
        job = service.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=60"}).json()
    return job["id"], service.get(f"/v1/jobs/{job['id']}/result").raise_for_status().json()


OLD = 1700
first_job, first = map_of(OLD, metric="cosine")

# Each arrival gets a place within milliseconds. The job's map does not change.
shown = []
for vector in vectors[OLD:]:
    placed = service.post("/v1/projections", json={"from_job": first_job, "points": [vector.tolist()]})
    shown += placed.raise_for_status().json()["coordinates"]

# The next map has all items, so that later arrivals are compared with the new ones too. It takes
# its metric from the first job.
second_job, second = map_of(len(vectors), fixed_from_job=first_job)
grown = np.array(second["coordinates"])
moved = np.any(grown[:OLD] != first["coordinates"], axis=1).sum()
shift = np.median(np.linalg.norm(grown[OLD:] - shown, axis=1)) / np.sqrt(grown.var(axis=0).sum())
print(f"{moved} of the {OLD:,} old items moved. A typical new one moved by {shift:.1%} of the map's radius.")

# Once holding the old items costs too much stress, it is time for a fresh map.
fresh_job, fresh = map_of(len(vectors), metric="cosine")
print(f"Stress-1 is {second['stress']['stress1']:.4f}; a fresh map has {fresh['stress']['stress1']:.4f}.")

for job_id in (first_job, second_job, fresh_job):
    service.delete(f"/v1/jobs/{job_id}")
