import io
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from numpy.lib.format import write_array_header_1_0

from proximap import InputError, LimitError
from proximap.operations.align import ALIGN
from proximap_service.formats.binary import npy
from proximap_service.formats.binary.npz import read_arrays
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from tests.service.formats.writing import LIMITS, read

TABLE = np.arange(15).reshape(5, 3)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def header(shape, descr="<f8"):
    return saved(write_array_header_1_0, {"descr": descr, "fortran_order": False, "shape": shape})


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, body in entries.items():
            archive.writestr(name, body)
    return file.getvalue()


@pytest.mark.parametrize("block", [16, 64, 1 << 20])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "f2", "g", "i1", ">u4", "i8", "?"])
def test_any_type_and_order(dtype, order, block, monkeypatch):
    monkeypatch.setattr(npy, "BLOCK_BYTES", block)
    array = TABLE.astype(dtype, order=order)
    points = read(saved(np.save, array), input="points").data.points
    assert np.array_equal(points, array)
    kept = np.float32 if dtype in ("f4", "f2") else np.float64
    assert (points.dtype, points.flags.c_contiguous, points.flags.writeable) == (kept, True, True)
    assert read(saved(np.save, array)).data.distances.dtype == np.float64


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_an_unnamed_array_is_distances_or_if_flat_condensed(save):
    assert read(saved(save, 1 - np.eye(2))).data.distances.tolist() == [[0, 1], [1, 0]]
    assert read(saved(save, np.arange(3))).data.condensed.tolist() == [0, 1, 2]


def test_arrays_are_named_as_the_fields():
    labels = ["007", "NA", "Köln", "d", "e"]
    data = read(
        saved(np.savez, points=TABLE, labels=labels, groups=[1, 1, 2, 2, 3], initial=TABLE[:, :2])
    ).data
    assert (data.labels, data.groups) == (labels, list("11223"))
    assert (data.points.tolist(), data.initial.tolist()) == (TABLE.tolist(), TABLE[:, :2].tolist())


def test_pairs():
    data = read(saved(np.savez, **{"from": [b"b", b"a"], "to": ["a", "c"], "distance": [5, 6]})).data
    assert data.labels == ["b", "a", "c"]
    assert [part.tolist() for part in vars(data.pairs).values()] == [[0, 1], [1, 2], [5, 6]]


def test_arrays_for_other_routes():
    arrays = read_arrays(
        io.BytesIO(saved(np.savez, target=TABLE)), ALIGN.fields, "coordinates", Budget(LIMITS)
    )
    assert {name: array.tolist() for name, array in arrays.items()} == {"target": TABLE.tolist()}


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    body = header((1,), "|O") + pickle.dumps(Trap())
    for file in (body, zipped({"labels.npy": body})):
        with pytest.raises(UnreadableError, match="unpickled"):
            read(file)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (header((400, 400)) + bytes(80), UnreadableError),
        (header((10**12, 10**12)), UnreadableError),
        (header((-1, -1)) + bytes(8), UnreadableError),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", UnreadableError),
        (zipped({"distances.npy": header((400, 400))}), UnreadableError),
        (saved(np.savez, TABLE)[:-30], UnreadableError),
        (zipped({"distances.npy": header((3000, 3000), "|u1") + bytes(9_000_000)}), LimitError),
        (zipped({"condensed.npy": header((9_000_000,), "|u1") + bytes(9_000_000)}), LimitError),
        (zipped({"weights.npy": header((3000, 3000), "|u1") + bytes(9_000_000)}), LimitError),
        (zipped({"labels.npy": header((1,), "<U2000000") + bytes(8_000_000)}), LimitError),
        (zipped({"points.npy": saved(np.save, TABLE)}, zipfile.ZIP_BZIP2), UnsupportedError),
        (zipped({f"{'x' * 200}{index}.npy": b"" for index in range(5000)}), UnsupportedError),
    ],
    ids=lambda value: getattr(value, "__name__", "file"),
)
def test_lies_and_bombs_are_refused_before_memory_is_taken(body, kind):
    tracemalloc.start()
    with pytest.raises(kind):
        read(body)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (saved(np.save, np.ones((2, 2), complex)), {}, "real numbers"),
        (saved(np.save, np.ones((2, 2, 2, 2))), {}, "three axes"),
        (saved(np.savez, matrix=TABLE), {}, "Unknown array 'matrix'"),
        (saved(np.savez, distance=[1]), {}, "`from`, `to` and `distance`"),
        (saved(np.save, TABLE), {"header": False}, "does not apply to a NumPy file"),
        (zipped({"[Content_Types].xml": b"", "word/document.xml": b""}), {}, "not an .xlsx workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(body, options, message):
    with pytest.raises(InputError, match=message):
        read(body, **options)


def test_reserve_can_refuse():
    def reserve(size):
        raise MemoryError(size)

    with pytest.raises(MemoryError, match="120"):
        read(saved(np.save, TABLE), reserve=reserve)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_of_the_format_is_read(version):
    np.lib.format.write_array(file := io.BytesIO(), 1 - np.eye(3), version)
    data = read(file.getvalue()).data
    assert data.distances.tolist() == (1 - np.eye(3)).tolist()
    assert (data.reading.format, data.reading.encoding, data.reading.objects) == ("npy", None, 3)
