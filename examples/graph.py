"""A graph, from its edges to a picture: which of Python's own modules import which.

Needs httpx, and writes imports.svg.
"""

import os
import re
import sys
import sysconfig
from pathlib import Path

import httpx

folder, lines = Path(sysconfig.get_path("stdlib")), ["source,target"]
for file in sorted(folder.glob("*.py")):
    imported = set(re.findall(r"^(?:import|from) (\w+)", file.read_text("utf-8"), re.MULTILINE))
    lines += [f"{file.stem},{name}" for name in sorted(imported & sys.stdlib_module_names - {file.stem})]

key = os.environ.get("PROXIMAP_KEY")
service = httpx.Client(
    base_url=os.environ.get("PROXIMAP_URL", "http://localhost:8000"),
    headers={"Authorization": f"Bearer {key}"} if key else {},
    timeout=90,
)
# Two columns of names are edges. With lengths in a third, add input=edges to the query.
job = service.post("/v1/jobs", content="\n".join(lines)).raise_for_status().json()
path = f"/v1/jobs/{job['id']}"
while job["status"] in ("queued", "running"):
    job = service.get(path, headers={"Prefer": "wait=60"}).json()
result = service.get(f"{path}/result").raise_for_status().json()
Path("imports.svg").write_bytes(service.get(f"{path}/plots/map").content)
service.delete(path)

print(f"{len(lines) - 1} edges join {len(result['labels'])} modules.")
print(f"The largest component holds {result['components'].count(0)} of them.")
print(f"Stress-1 is {result['stress']['stress1']:.4f}.")
