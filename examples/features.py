"""A table of features, mapped by Geometric MDS and coloured by class.

The method's paper (Dzemyda and Sabaliauskas, 2021) maps breast tumours in this way. scikit-learn ships a
related table, the Wisconsin diagnostic data of Wolberg, Street and Mangasarian: 569 tumours, 30 features.
Needs httpx and scikit-learn, and writes tumours.png.
"""

import os
from pathlib import Path

import httpx
import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.neighbors import NearestNeighbors


def raise_problem(response: httpx.Response) -> None:
    if response.is_error:
        response.read()
        raise SystemExit(response.json()["detail"])


key = os.environ.get("PROXIMAP_KEY")
service = httpx.Client(
    base_url=os.environ.get("PROXIMAP_URL", "http://localhost:8000"),
    headers={"Authorization": f"Bearer {key}"} if key else {},
    event_hooks={"response": [raise_problem]},
    timeout=90,
)

tumours = load_breast_cancer()
classes = tumours.target_names[tumours.target]
request = {
    "points": tumours.data.tolist(),
    "groups": classes.tolist(),  # Only for the colours: the solver never sees them.
    "standardize": True,  # Or the columns with the largest units would decide everything.
    "method": "geometric",
}

job = service.post("/v1/jobs", json=request).json()
path = f"/v1/jobs/{job['id']}"
while job["status"] in ("queued", "running"):
    job = service.get(path, headers={"Prefer": "wait=60"}).json()
result = service.get(f"{path}/result").json()
Path("tumours.png").write_bytes(service.get(f"{path}/plots/map", params={"format": "png"}).content)
service.delete(path)

start, end = result["trace"][0]["stress"], result["stress"]["raw"]
print(f"{result['iterations']} sweeps lowered raw stress from {start:,.0f} to {end:,.0f}.")
print(f"Stress-1 is {result['stress']['stress1']:.4f}.")

nearest = NearestNeighbors(n_neighbors=1).fit(result["coordinates"]).kneighbors(return_distance=False)[:, 0]
print(f"On the map, {np.mean(classes[nearest] == classes):.0%} of tumours lie nearest to one of their class.")
