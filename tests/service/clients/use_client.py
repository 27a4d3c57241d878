"""Uses the package that openapi-python-client generated, from the working folder."""

import json
import sys

from proximap_client import Client
from proximap_client.api.jobs import get_job, get_job_result, submit_job
from proximap_client.api.maps import create_batch, create_embedding, create_projection
from proximap_client.api.plots import plot_map
from proximap_client.models import (
    BatchRequest,
    EmbeddingRequest,
    FormatChoice,
    MethodChoice,
    ProblemDocument,
    ProjectionRequest,
    TransformChoice,
)

client = Client(sys.argv[1], raise_on_unexpected_status=True)
data = {"labels": ["A", "B", "C"], "condensed": [3, 5, 4]}

solved = create_embedding.sync(client=client, body=EmbeddingRequest(**data, method=MethodChoice.CLASSICAL))
refused = create_embedding.sync(client=client, body=EmbeddingRequest(**data, dimensions=0))
assert isinstance(refused, ProblemDocument)
job = submit_job.sync(client=client, body=EmbeddingRequest(**data))
interval = create_embedding.sync(
    client=client, body=EmbeddingRequest(**data, transform=TransformChoice.INTERVAL)
)


def placed(embedding):
    body = ProjectionRequest(embedding=embedding, distances=[[0, 3, 5], [3, 0, 4], [5, 4, 0]])
    return create_projection.sync(client=client, body=body).coordinates


requests = [EmbeddingRequest(**data), EmbeddingRequest(**data, dimensions=0)]
batch = create_batch.sync(client=client, body=BatchRequest(requests), method=MethodChoice.SMACOF).results

seen = {
    "batch": [batch[0].embedding.options.method, batch[1].error.field],
    "placed": [placed(solved), placed(interval)],
    "solved": solved.coordinates,
    "status": get_job.sync(job.id, client=client, prefer="wait=60").status,
    "result": get_job_result.sync(job.id, client=client).coordinates,
    "error": [refused.type_, refused.field],
    "plot": plot_map.sync(job.id, client=client, format_=FormatChoice.PNG).payload.read()[1:4].decode(),
}
print(json.dumps(seen))
