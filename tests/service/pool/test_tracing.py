import json
import subprocess
import sys
from pathlib import Path


def test_a_process_of_the_pool_logs_the_trace_of_its_current_task(tmp_path):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    command = [sys.executable, "-m", "tests.service.pool.failing", tmp_path, f"00-{trace}-{'1' * 16}-01", ""]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=120)
    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert [(line["message"], line.get("trace_id")) for line in lines] == [
        ("task failed", trace),
        ("task failed", None),
    ]
