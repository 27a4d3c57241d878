"""Locate devices from the ranges between them, some of which are far too long.

The hall is simulated, so that the answer can be checked. Needs httpx and numpy.
"""

import os

import httpx
import numpy as np

random = np.random.default_rng(1)
truth = random.uniform([0, 0], [60, 30], (120, 2))  # In metres.
names = np.array([f"device-{number}" for number in range(len(truth))])
apart = np.linalg.norm(truth[:, None] - truth, axis=2)
first, second = np.nonzero(np.triu(apart < 11, 1))
ranges = np.abs(random.normal(apart[first, second], 0.2))
is_echo = random.random(len(ranges)) < 0.04
ranges[is_echo] += random.uniform(5, 25, is_echo.sum())

request = {
    "labels": names.tolist(),  # They set the order of `fixed` and of the answer.
    "pairs": {"from": names[first].tolist(), "to": names[second].tolist(), "distance": ranges.tolist()},
    "fixed": truth[:6].tolist() + [None] * (len(truth) - 6),  # Six were surveyed.
    "loss": "robust",
}
key = os.environ.get("PROXIMAP_KEY")
result = (
    httpx.post(
        os.environ.get("PROXIMAP_URL", "http://localhost:8000") + "/v1/embeddings",
        json=request,
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=60,
    )
    .raise_for_status()
    .json()
)

errors = np.linalg.norm(result["coordinates"] - truth, axis=1)
print(f"Half of the devices lie within {np.median(errors):.2f} m of their true places.")
print(f"{len(result['outliers']['i'])} ranges were set aside, and {is_echo.sum()} were echoes.")
for warning in result["warnings"]:
    print(warning["message"])
