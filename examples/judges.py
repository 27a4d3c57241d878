"""A perceptual map of drinks from several judges, with arrows for what the drinks contain.

The panel is simulated, so that the answer can be checked. Needs httpx and numpy.
"""

import os
from pathlib import Path

import httpx
import numpy as np

random = np.random.default_rng(1)
drinks = [
    "cola",
    "diet cola",
    "lemonade",
    "tonic",
    "ginger ale",
    "iced tea",
    "apple juice",
    "soda water",
    "cider",
]
sugar = [10.6, 0.5, 9.5, 8.0, 8.8, 4.5, 10.0, 0.0, 5.0]
fizz = [3.7, 3.5, 1.2, 3.1, 2.4, 0.0, 0.2, 3.0, 2.0]
tastes = np.column_stack([sugar, fizz])
tastes = tastes / tastes.std(axis=0)

matrices = []
for judge in range(12):
    felt = tastes * random.uniform(0.4, 1.6, 2)  # Some mind the sugar more, and some the fizz.
    if judge == 6:  # One mixed up the glasses.
        felt = random.permutation(felt)
    ratings = np.triu(np.linalg.norm(felt[:, None] - felt, axis=2) * random.normal(1, 0.1, (9, 9)))
    matrices.append((ratings + ratings.T).tolist())

request = {
    "labels": drinks,
    "sources": matrices,
    "source_labels": [f"judge {number}" for number in range(1, 13)],
    "variables": [{"name": "sugar", "numbers": sugar}, {"name": "fizz", "numbers": fizz}],
    "include": ["variables"],
}
key = os.environ.get("PROXIMAP_KEY")
with httpx.Client(
    base_url=os.environ.get("PROXIMAP_URL", "http://localhost:8000"),
    headers={"Authorization": f"Bearer {key}"} if key else {},
    timeout=90,
) as client:
    job = client.post("/v1/jobs", json=request).raise_for_status().headers["location"]
    client.get(job, headers={"Prefer": "wait=60"}).raise_for_status()
    result = client.get(f"{job}/result").raise_for_status().json()
    for kind, name in (("map", "drinks.svg"), ("sources", "judges.svg")):
        Path(name).write_bytes(client.get(f"{job}/plots/{kind}").raise_for_status().content)

for fit in result["variables"]:
    axis = np.abs(fit["direction"]).argmax()
    angle = np.degrees(np.arccos(abs(fit["direction"][axis])))
    print(f"{fit['name']} lies {angle:.0f} degrees from dimension {axis + 1}, with R² = {fit['r2']:.2f}.")
worst = max(result["sources"], key=lambda source: source["stress1"])
print(f"The map suits {worst['label']} least, with a Stress-1 of {worst['stress1']:.2f}.")
