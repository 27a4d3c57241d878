"""Feeds damaged files to a reader, and fails on anything but data or a clear refusal.

python scripts/fuzz_readers.py matrix --seconds 600 --seed 1
"""

import argparse
import contextlib
import io
import itertools
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from proximap import InputError, ModelOptions, prepare
from proximap_service.formats.options import FileOptions, Purpose
from proximap_service.formats.reader import read_file
from proximap_service.limits import Limits

SAMPLES = Path(__file__).parent.parent / "tests" / "service" / "formats" / "samples"
CASES = SAMPLES.with_name("cases")
# Kinds of table that have no files among the samples: the values of `input` that read them, and their seeds.
TABLES = {
    "long": (
        ("points", "preferences"),
        b"site,species,count\nn,wren,26\nn,rook,5\ns,wren,3\ns,teal,7\ne,rook,1\ne,teal,9\n",
        b",taster,drink,liking\n0,21,a,3\n1,21,b,2\n2,21,c,5\n3,73,a,1\n4,73,b,4\n5,73,c,2\n6,73,c,3\n",
    ),
    "napping": (
        ("sources",),
        b"wine,X1,Y1,X2,Y2\na,1,2,30,4\nb,5,1,2.5,8\nc,9,7,11,3\nd,4,4,,\n",
        b"Panel 2\n\n;Ann_x;Ann_y;Bo_x;Bo_y\na;1,5;2;3;4\nb;5;1;2;8\nc;9;7;1;3\n",
    ),
    "categories": (
        ("points",),
        b"name,mass,kind,nest\na,12,seed,cup\nb,30,insect,hole\nc,NA,fish,cup\nd,25,seed,\n",
        b'"S1" "S2" "x"\n"a" "1" "dry" 1.5\n"b" "2" "dry" 2\n"c" "1" "sweet" 7\n',
        b"name,lat,lon,x,y,class\na,51.5,4.2,0,3,1\nb,52,4.9,2,0,1\nc,50.1,5,4,1,2\nTotal,,,6,4,\n",
    ),
    "preferences": (
        ("preferences",),
        b"consumer,plum,lime,mint\n171,7,2,5\n248,2,8,4\n553,6,3,9\n600,1,,2\nMean,4,4.3,5\n",
        b"name,a,b,c,kind,region\nr0,1,3,2,F,hill\nr1,3,1,2,M,coast\nr2,2,3,1,F,town\n",
    ),
}
READERS = (
    *("matrix", "phylip", "pairs", "points", "formats", "numpy", "graphs", "ordination", "stored"),
    *TABLES,
    "workbooks",
)
INPUTS = {
    "points": ("points",),
    "stored": ("points",),
    "workbooks": ("distances", "points", "edges", "sources", "preferences"),
} | {name: inputs for name, (inputs, *_) in TABLES.items()}
PURPOSES = [
    Purpose(metric="gower"),
    Purpose(metric="hamming"),
    Purpose("gower", ("mass",)),
    Purpose("braycurtis"),
]
WITHOUT_OPTIONS = ("numpy", "graphs", "ordination")
LIMITS = Limits(objects=200, points=2000, bytes=1 << 24)
SLOW_SECONDS = 1
PIECES = [
    *(bytes([byte]) for byte in b',;\t |"\n\r#.-01\0\xff'),
    *b'NA nan inf 1e999 -1 007 1,234 1.234 0,5 "" null true [ ] 999999999999999999999 id Total from'.split(),
    *(
        text.encode()
        for text in ("\ufeff", "\xa0", "\u2028", "\x0c", "٣", "²", "sep=;\n", "# a\n", "3\n", "\n\n")
    ),
    *(b"'|O'", b"'<U0'", b"'<c16'", b"'>f2'", b"'|V8'", b"(-1,)", b"()", b"True", b"\xff\xff\xff\xff"),
]
CHOICES = {
    "layout": ["matrix", "phylip", "pairs", "condensed"],
    "input": ["points", "edges", "sources", "preferences"],
    "objects_in": ["rows", "columns"],
    "header": [True, False],
    "row_labels": [True, False],
    "label_column": ["1", "name", "3"],
    "group_column": ["kind", "1", "2"],
    "distance_column": ["3", "1", "distance"],
    "ignore_columns": [("1",), ("2", "3")],
    "keep_columns": [("1",), ("class",), ("2", "3")],
    "keep_totals": [True, False],
    "long": [("none",), ("1", "2", "3"), ("3", "1", "2"), ("site", "species", "count")],
    "skip_lines": [0, 1, 3],
    "delimiter": ["comma", "semicolon", "tab", "pipe", "space"],
    "decimal": ["point", "comma"],
    "encoding": ["utf-8", "utf-16", "cp1251", "utf-7"],
}


def seeds(reader: str) -> list[bytes]:
    if reader == "formats":
        return [path.read_bytes() for path in sorted(CASES.iterdir())]
    if reader in ("graphs", "ordination"):
        return [path.read_bytes() for path in sorted(SAMPLES.with_name(reader).iterdir())]
    if reader == "stored":
        return stored_seeds()
    if reader in TABLES:
        return list(TABLES[reader][1:])
    if reader == "workbooks":  # As text, which `as_workbook` saves once it is damaged.
        return [body for name in ("matrix", "pairs", "points", *TABLES) for body in seeds(name)]
    if reader != "numpy":
        numeric = [b",0,1,2\n0,0,5,6\n1,5,0,7\n2,6,7,0\n", b"1 2 5\n1 3 6\n2 3 7\n", b"2\n1 0 5\n2 5 0\n"]
        return [path.read_bytes() for path in sorted(SAMPLES.glob(f"{reader}_*"))] + numeric
    square, names = 1 - np.eye(3), np.array(["a", "b", "Köln"])
    files = [io.BytesIO() for _ in range(5)]
    np.save(files[0], square)
    np.save(files[1], np.asfortranarray(square, dtype=">i2"))
    np.savez(files[2], distances=square, labels=names, weights=square)
    np.savez_compressed(files[3], points=square, groups=np.arange(3))
    np.savez(files[4], **{"from": names[:2], "to": names[1:], "distance": np.ones(2)})
    return [file.getvalue() for file in files]


def stored_seeds() -> list[bytes]:
    """Return one table of many types as Parquet, and as Arrow's file and stream."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    frame = pd.DataFrame({"name": list("abcd"), "x": [1.5, 2, 4, 8]}, range(3, 7))
    others = (
        pd.period_range("2020", periods=4, freq="M"),
        pd.interval_range(0, 4),
        pd.to_timedelta(range(4)),
    )
    files = []
    for other in others:
        table = pa.Table.from_pandas(frame.assign(kind=other))
        pq.write_table(table, file := io.BytesIO(), compression="none")
        files.append(file)
        for opener in (pa.ipc.new_file, pa.ipc.new_stream):
            with opener(file := io.BytesIO(), table.schema) as writer:
                writer.write_table(table)
            files.append(file)
    return [file.getvalue() for file in files]


def as_workbook(body: bytes, rng: random.Random) -> bytes:
    """Save the cells of a text as a sheet, and sometimes hide a column or damage the sheet's XML."""
    import xlsxwriter

    settings = {"in_memory": True, "strings_to_numbers": True, "strings_to_urls": False}
    with xlsxwriter.Workbook(file := io.BytesIO(), settings) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(body.decode(errors="replace").splitlines()[:150]):
            sheet.write_row(row, 0, re.split(r"[,;\t]", line)[:50])
        if rng.random() < 0.2:
            sheet.set_column(at := rng.randrange(5), at, options={"hidden": True})
    if rng.random() < 0.7:
        return file.getvalue()
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(damaged := io.BytesIO(), "w") as archive:
        for name in whole.namelist():
            part = whole.read(name)
            archive.writestr(name, mutated(part, [part], rng) if name.endswith("sheet1.xml") else part)
    return damaged.getvalue()


def mutated(body: bytes, others: list[bytes], rng: random.Random) -> bytes:
    parts = rng.choice([re.findall(rb"[\w.]+|\W", body), body.splitlines(keepends=True)]) or [b""]
    at, to = rng.randrange(len(parts)), rng.randrange(len(parts))
    match rng.randrange(9):
        case 0:
            del parts[at : at + rng.randint(1, 3)]
        case 1:
            parts.insert(at, rng.choice(PIECES))
        case 2:
            parts[at] = rng.choice(PIECES)
        case 3:
            parts[at], parts[to] = parts[to], parts[at]
        case 4:
            parts[at] *= rng.choice([2, 3, 70])
        case 5:
            return body.replace(parts[at][:10] or b"0", rng.choice(PIECES))
        case 6:
            parts[at:] = rng.choice(others).splitlines(keepends=True)[rng.randrange(9) :]
        case _:  # In place, which keeps the offsets of a binary file.
            piece, at = rng.choice([rng.randbytes(1), rng.choice(PIECES)]), rng.randint(0, len(body))
            return body[:at] + piece + body[at + len(piece) :]
    return b"".join(parts)[:50_000]


def random_options(reader: str, rng: random.Random) -> FileOptions:
    options = FileOptions(input=rng.choice(INPUTS[reader]) if reader in INPUTS else "distances")
    for name in rng.sample(sorted(CHOICES), 0 if reader in WITHOUT_OPTIONS else rng.choice([0, 0, 1, 2])):
        with contextlib.suppress(InputError):  # It does not go with the others.
            options = replace(options, **{name: rng.choice(CHOICES[name])})
    if reader == "categories" or (reader == "workbooks" and rng.random() < 0.2):
        return options.for_purpose(rng.choice(PURPOSES))
    return options


def outcome(body: bytes, options: FileOptions) -> str:
    """How the file was taken. Any exception from here is a fault."""
    started = time.thread_time()
    try:
        read = read_file(io.BytesIO(body), options, LIMITS)
    except InputError as error:
        if len(str(error).encode()) > 3000:
            raise AssertionError("The message is too long.") from error
        return "refused"
    finally:
        assert time.thread_time() - started < SLOW_SECONDS, "Reading took too long."
    try:
        asked = {
            name: value for name in ("metric", "categorical") if (value := getattr(options.purpose, name))
        }
        prepare(read.data, ModelOptions.parse({**read.implied, **asked}), threads=1)
    except InputError as error:
        read.locate(error)
        return "invalid"
    return "read"


def fuzz(reader: str, seed: int) -> Iterator[tuple[bytes, FileOptions]]:
    rng, bodies = random.Random(seed), seeds(reader)
    while True:
        body = rng.choice(bodies)
        for _ in range(rng.randint(1, 8)):
            body = mutated(body, bodies, rng)
            yield as_workbook(body, rng) if reader == "workbooks" else body, random_options(reader, rng)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    outcome(b"0,1\n1,0\n", FileOptions())  # Imports and compiles.
    warnings.simplefilter("error")
    tally: Counter[str] = Counter()
    faults = set()
    end = time.monotonic() + given.seconds
    for body, options in itertools.takewhile(
        lambda _: time.monotonic() < end, fuzz(given.reader, given.seed)
    ):
        try:
            tally[outcome(body, options)] += 1
        except Exception as error:
            tally["faults"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (frame.filename, frame.lineno) not in faults:
                faults.add((frame.filename, frame.lineno))
                with tempfile.NamedTemporaryFile(prefix="fuzz-", delete=False) as kept:
                    kept.write(body)
                print(kept.name, options, traceback.format_exc(limit=-4), sep="\n", flush=True)
    print(given.reader, dict(tally))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
