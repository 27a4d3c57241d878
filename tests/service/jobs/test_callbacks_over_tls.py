from contextlib import ExitStack

from tests.service.jobs.receiver import SECRET, Receiver
from tests.service.jobs.support import TRIANGLE, job, submit
from tests.service.live import free_port, wait_until
from tests.service.tools import program, run

NAMES = {"trusted": "IP:127.0.0.1", "misnamed": "DNS:other.invalid", "untrusted": "IP:127.0.0.1"}


def certificate(folder, name):
    path = folder / f"{name}.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path]
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={NAMES[name]}"]
    run(program("openssl"), "req", "-x509", *key, *subject, "-out", path, cwd=folder)
    return path


def test_only_a_trusted_certificate_gets_the_job_and_each_failure_is_told_apart(
    start_server, tmp_path, monkeypatch
):
    files = {name: certificate(tmp_path, name) for name in NAMES}
    (trust := tmp_path / "trust.pem").write_text(files["trusted"].read_text() + files["misnamed"].read_text())
    monkeypatch.setenv("SSL_CERT_FILE", str(trust))
    with ExitStack() as stack:
        receivers = {name: stack.enter_context(Receiver(file)) for name, file in files.items()}
        urls = {name: receiver.url for name, receiver in receivers.items()}
        urls["plain"] = f"https://127.0.0.1:{stack.enter_context(Receiver()).port}"
        urls["closed"] = f"https://127.0.0.1:{free_port()}"
        client = start_server(workers=1, callback_hosts="127.0.0.1", callback_secret=SECRET).client
        ids = {name: submit(client, TRIANGLE, {"callback_url": url}) for name, url in urls.items()}
        wait_until(lambda: all(job(client, each)["callback"]["attempts"] for each in ids.values()), 120)
        errors = {name: job(client, each)["callback"]["error"] for name, each in ids.items()}
    assert receivers["trusted"].posts[0].job["id"] == ids["trusted"]
    assert receivers["misnamed"].posts == receivers["untrusted"].posts == []
    assert errors["trusted"] is None
    assert "certificate was refused (IP address mismatch" in errors["misnamed"]
    assert "certificate was refused (self" in errors["untrusted"]
    assert "TLS" in errors["plain"]
    assert "connection refused" in errors["closed"]
