"""Job ids. The first half stands for the idempotency key, so that the key finds its job and goes with it."""

import hashlib
import secrets


def key_prefix(owner: str, key: str) -> str:
    return hashlib.sha256(f"{owner}:{key}".encode()).hexdigest()[:16]


def new_job_id(owner: str, key: str | None) -> str:
    return secrets.token_hex(16) if key is None else key_prefix(owner, key) + secrets.token_hex(8)
