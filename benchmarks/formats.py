"""Reading binary formats and metadata, against the library that a user would load the same bytes with."""

import io
from functools import partial

import biom
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import random_array
from scipy.spatial.distance import pdist, squareform
from skbio.metadata import SampleMetadata

from benchmarks.reading import LIMITS, cpu_seconds
from benchmarks.timing import duration, print_table
from proximap_service.formats.budget import Budget
from proximap_service.formats.metadata.reader import read_metadata
from proximap_service.formats.metadata.values import read_variables
from proximap_service.formats.opening import open_table
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import read_file
from tests.service.formats.saving import artifact

RANDOM = np.random.default_rng(0)


def names(count):
    return [f"s{index}" for index in range(count)]


def matrix(size):
    return pd.DataFrame(squareform(pdist(RANDOM.normal(size=(size, 5)))), names(size), names(size))


def features(size, width):
    return pd.DataFrame(RANDOM.normal(size=(size, width)), names(size), [f"f{at}" for at in range(width)])


def pairs(size):
    first, second = np.array(names(size))[np.array(np.triu_indices(size, 1))]
    return pd.DataFrame({"from": first, "to": second, "distance": RANDOM.random(len(first))})


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def ours(body, kind="distances"):
    return lambda: read_file(io.BytesIO(body), FileOptions(input=kind), LIMITS)


def frames():
    def as_array(load, body):
        return load(io.BytesIO(body)).select_dtypes("number").to_numpy()

    tables = [
        ("20 × 20", matrix(20), "distances"),
        ("2,000 × 2,000", matrix(2000), "distances"),
        ("500,000 × 30 features", features(500_000, 30), "points"),
        ("499,500 pairs", pairs(1000), "distances"),
    ]
    for name, frame, kind in tables:
        for title, write, load in (
            ("Parquet", frame.to_parquet, pd.read_parquet),
            ("Arrow", frame.to_feather, pd.read_feather),
        ):
            body = saved(write)
            yield f"{title}, {name}", ours(body, kind), "pandas and pyarrow", partial(as_array, load, body)
    for size in (20, 600):
        body = saved(partial(matrix(size).to_excel, engine="xlsxwriter"))
        peer = partial(as_array, partial(pd.read_excel, engine="calamine", index_col=0), body)
        yield f"Workbook, {size} × {size}", ours(body), "pandas and calamine", peer


def counts():
    def as_array(body):
        is_json = body.startswith(b"{")
        source = io.StringIO(body.decode()) if is_json else h5py.File(io.BytesIO(body))
        return biom.parse_table(source).matrix_data.T.toarray()

    for samples, taxa in ((20, 200), (2000, 5000)):
        values = np.ceil(100 * random_array((taxa, samples), density=0.05, rng=RANDOM).toarray())
        table = biom.Table(values, names(taxa), names(samples))
        with h5py.File(file := io.BytesIO(), "w") as root:
            table.to_hdf5(root, "benchmark")
        hdf5, json, size = file.getvalue(), table.to_json("benchmark").encode(), f"{samples:,} × {taxa:,}"
        packed = artifact("FeatureTable[Frequency]", "feature-table.biom", hdf5)
        yield f"BIOM HDF5, {size}", ours(hdf5), "biom-format", partial(as_array, hdf5)
        yield f".qza, {size}", ours(packed), "biom-format, already unzipped", partial(as_array, hdf5)
        yield f"BIOM JSON, {size}", ours(json), "biom-format", partial(as_array, json)


def metadata():
    def read(body, labels):
        text = open_table(io.BytesIO(body), FileOptions(), budget := Budget(LIMITS), None)
        return read_variables(read_metadata(text), labels, budget)

    for size in (30, 20_000):
        frame = features(size, 10).round(3).rename_axis("sample-id")
        frame = frame.assign(**{name: RANDOM.choice(["gut", "palm"], size) for name in names(10)})
        text = frame.to_csv(sep="\t")
        peer = partial(lambda text: SampleMetadata.read(io.StringIO(text)), text)
        yield f"Metadata, {size:,} × 20", partial(read, text.encode(), names(size)), "scikit-bio", peer


def rows():
    for cases in (frames, counts, metadata):
        for name, read, peer_name, peer in cases():
            mine, theirs = (cpu_seconds(work, 3) for work in (read, peer))
            yield name, duration(mine), peer_name, duration(theirs), f"{theirs / mine:.2f}"


def main():
    pa.set_cpu_count(1)
    print_table(["File", "proximap", "Peer", "Its time", "×"], rows())


if __name__ == "__main__":
    main()
