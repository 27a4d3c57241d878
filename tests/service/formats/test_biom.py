"""BIOM tables and QIIME 2's artifacts."""

import io
import json
from dataclasses import replace

import h5py
import numpy as np
import pytest

from proximap import InputError
from proximap.errors import LimitError
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from proximap_service.formats.result import with_implied
from proximap_service.requests.sniffing import is_json
from tests.service.formats.saving import artifact, hdf5_biom, json_biom
from tests.service.formats.writing import LIMITS, read

COUNTS = [[5, 0, 1, 0], [0, 0, 2.5, 7], [1, 0, 0, 1234]]
SAMPLES, FEATURES = ["001", "1e5", "Köln"], ["4479944", "12", "b7", "0"]
TABLE = (COUNTS, SAMPLES, FEATURES)


@pytest.mark.parametrize("form", ["hdf5", "json", "tsv", "tsv with taxonomy", "qza"])
def test_what_the_biom_package_writes(form):
    biom = pytest.importorskip("biom")
    taxonomy = [{"taxonomy": ["k__Bacteria", "p__Firmicutes"]}] * 4
    table = biom.Table(np.transpose(COUNTS), FEATURES, SAMPLES, taxonomy)
    with h5py.File(file := io.BytesIO(), "w") as root:
        table.to_hdf5(root, "a test")
    body = {
        "hdf5": file.getvalue(),
        "json": table.to_json("a test"),
        "tsv": table.to_tsv(),
        "tsv with taxonomy": table.to_tsv("taxonomy", "taxonomy", "; ".join),
        "qza": artifact("FeatureTable[Frequency]", "feature-table.biom", file.getvalue()),
    }[form]
    found = read(body)
    assert (found.data.points.tolist(), found.data.labels, found.data.features) == TABLE
    assert (found.format, found.implied) == ("qza" if form == "qza" else "biom", {"metric": "braycurtis"})
    assert read(body, input="points").implied == found.implied


READS = [[5, 0, 1, 0], [0, 0, 2, 7], [1, 0, 0, 12]]
WRITERS = {
    "hdf5": hdf5_biom,
    "json": json_biom,
    "qza": lambda *table: artifact("FeatureTable[Frequency]", "feature-table.biom", hdf5_biom(*table)),
    "tsv": lambda counts, samples, features: "\n".join(
        "\t".join(map(str, row))
        for row in zip(
            ["#OTU ID", *features],
            *([name, *row] for name, row in zip(samples, counts, strict=True)),
            strict=True,
        )
    ),
    "mothur": lambda counts, samples, features: "\n".join(
        "\t".join(map(str, row))
        for row in [
            ["label", "Group", "numOtus", *features],
            *([0.03, name, 4, *row] for name, row in zip(samples, counts, strict=True)),
        ]
    ),
}


@pytest.mark.parametrize("options", [{}, {"input": "points"}])
@pytest.mark.parametrize("form", WRITERS)
def test_reads_are_rarefied_by_default_and_other_amounts_are_not(form, options):
    def implied(counts):
        return read(WRITERS[form](counts, SAMPLES, list("wxyz")), **options).implied

    assert implied(READS) == {"metric": "braycurtis", "preprocess": ("rarefy",)}
    assert implied(COUNTS) == implied(np.sign(READS).tolist()) == {"metric": "braycurtis"}
    assert with_implied({"preprocess": ["none"]}, implied(READS))["preprocess"] == ["none"]


def test_taxa_as_objects_are_not_rarefied():
    assert read(json_biom(READS, SAMPLES, FEATURES), objects_in="rows").implied == {"metric": "braycurtis"}


@pytest.mark.parametrize(("step", "metric"), [("relative", "braycurtis"), ("clr", None), ("hellinger", None)])
def test_a_step_that_means_euclidean_distances_gets_them(step, metric):
    assert with_implied({"preprocess": [step]}, read(json_biom(*TABLE)).implied).get("metric") == metric


def test_json_may_be_dense_and_in_any_order():
    table = json.loads(json_biom(*TABLE, matrix_type="dense", data=np.transpose(COUNTS).tolist()))
    file = io.BytesIO(json.dumps(table, sort_keys=True, indent=2).encode())
    assert not is_json(file, "application/json")
    assert read(file.getvalue()).data.points.tolist() == COUNTS


@pytest.mark.parametrize("write", [hdf5_biom, json_biom])
def test_objects_in_rows_maps_the_features(write):
    data = read(write(*TABLE), objects_in="rows").data
    assert (data.points.T.tolist(), data.features, data.labels) == TABLE


def test_the_ids_need_not_come_first():
    data = read("# Constructed from biom file\na\tb\t#OTU ID\n1\t2\t77\n3\t5\t12\n").data
    assert (data.labels, data.features) == (["a", "b"], ["77", "12"])


def test_numbered_samples_in_columns_need_no_option():
    data = read("taxon,7,3\nx,1,2\ny,3,5\n", input="points", objects_in="columns").data
    assert (data.labels, data.features) == (["7", "3"], ["x", "y"])


def test_ranks_and_confidence_are_not_samples():
    rows = [f"{name},k__Bacteria,NA,{index},{index * index},0.9" for index, name in enumerate("abcd")]
    text = "\n".join(["Feature ID,Kingdom,Species,s1,s2,Confidence", *rows])
    data = read(text, input="points", objects_in="columns").data
    assert (data.labels, data.features) == (["s1", "s2"], list("abcd"))
    assert data.reading.ignored_columns == ["Kingdom", "Species", "Confidence"]


@pytest.mark.parametrize("header", ["id,x,x", "id,x,"])
def test_names_that_cannot_match_columns_are_left_out(header):
    assert read(f"{header}\na,1,2\nb,3,5\n", input="points").data.features is None


@pytest.mark.parametrize("write", [hdf5_biom, json_biom])
def test_a_sparse_table_counts_as_what_it_becomes(write):
    names = list(map(str, range(400)))
    with pytest.raises(LimitError, match="1,280,000 bytes"):
        read(write(np.eye(400).tolist(), names, names), replace(LIMITS, bytes=1 << 20))


@pytest.mark.parametrize("entry", [[4, 0, 1], [0, 3, 1], [-1, 0, 1], [0.5, 0, 1], [None, 0, 1], [0, 0]])
def test_an_entry_must_lie_in_the_table(entry):
    with pytest.raises(UnreadableError, match="damaged"):
        read(json_biom(*TABLE, data=[entry]))


@pytest.mark.parametrize("way", ["link", "group link", "soft link", "storage", "virtual"])
def test_hdf5_reads_no_other_file(tmp_path, way):
    (other := tmp_path / "other.biom").write_bytes(hdf5_biom(*TABLE))
    path = "sample/matrix" if way == "group link" else "sample/matrix/data"

    def edit(root):
        del root[path]
        if way == "storage":
            root.create_dataset(path, (6,), float, external=[(other, 0, 48)])
        elif way == "virtual":
            layout = h5py.VirtualLayout((6,), float)
            layout[:] = h5py.VirtualSource(other, path, (6,))
            root.create_virtual_dataset(path, layout)
        else:
            root["outside"] = link = h5py.ExternalLink(other, path)
            root[path] = h5py.SoftLink("/outside") if way == "soft link" else link

    with pytest.raises(UnsupportedError, match="never"):
        read(hdf5_biom(*TABLE, edit))


def test_a_chunk_larger_than_its_list_counts():
    def edit(root):
        del root["sample/matrix/data"]
        root.create_dataset("sample/matrix/data", (6,), float, maxshape=(None,), chunks=(10**8,))

    with pytest.raises(LimitError):
        read(hdf5_biom(*TABLE, edit))


def test_an_artifact_of_distances_keeps_numbers_as_labels():
    text = "\t1\t2\t3\n1\t0.0\t1.234\t587\n2\t1.234\t0.0\t587\n3\t587\t587\t0.0\n"
    data = read(artifact("DistanceMatrix % Properties('phylogenetic')", "distance-matrix.tsv", text)).data
    assert (data.labels, data.distances[0].tolist()) == (["1", "2", "3"], [0, 1.234, 587])


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (artifact("FeatureData[Taxonomy]", "taxonomy.tsv", ""), UnsupportedError, r"FeatureData\[Taxonomy\]"),
        (artifact("DistanceMatrix", "other.tsv", ""), UnreadableError, "no data/distance-matrix.tsv"),
        (artifact("DistanceMatrix", "distance-matrix.tsv", "0" * 2**21), LimitError, "Unpacked"),
        (hdf5_biom(*TABLE, lambda root: root.move("sample", "x")), UnsupportedError, "no BIOM table"),
        (hdf5_biom(*TABLE)[:3000], UnreadableError, "damaged"),
        (json_biom(*TABLE)[:-9], UnreadableError, "damaged"),
        (json_biom([], [], []), InputError, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(body, error, message):
    with pytest.raises(error, match=message):
        read(body, replace(LIMITS, bytes=1 << 20))
