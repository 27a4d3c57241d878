"""The peer of the `service` benchmark: scikit-learn's MDS behind a plain FastAPI route."""

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.manifold import MDS

app = FastAPI()


class Matrix(BaseModel):
    distances: list[list[float]]


@app.post("/v1/embeddings")
def embed(body: Matrix) -> dict[str, list[list[float]]]:
    mds = MDS(metric="precomputed", init="classical_mds", n_init=1)
    return {"coordinates": mds.fit_transform(np.array(body.distances)).tolist()}
