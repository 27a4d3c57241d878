from tests.service.jobs.support import TRIANGLE, ended, submit

FOLLOW = """url => new Promise(resolve => {
    const source = new EventSource(url), seen = [];
    source.onmessage = event => seen.push(JSON.parse(event.data)) > 1 && resolve(seen);
    source.onerror = () => source.readyState === EventSource.CLOSED && resolve(seen);
})"""


def test_an_event_source_gets_a_finished_job_once_and_then_stops(server, visit):
    job = ended(server.client, submit(server.client, TRIANGLE))
    page, statuses = visit(server), []
    page.on("response", lambda reply: reply.url.endswith("/events") and statuses.append(reply.status))
    assert page.evaluate(FOLLOW, f"v1/jobs/{job['id']}/events") == [job]
    assert statuses == [200, 204]
