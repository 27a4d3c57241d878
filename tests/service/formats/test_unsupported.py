"""Known formats that are not read are refused by their names, and no table is taken for one."""

import io
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.unsupported import refuse_known_format
from tests.service.formats.writing import read

FRAME = pd.DataFrame({"x": [1.5, 2.5], "y": [3.5, 4.5]})


def written(write, **options):
    write(file := io.BytesIO(), **options)
    return file.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        FRAME.to_sql("points", connection)
        return connection.serialize()


def tar(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("table.csv"))


def ods(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", "")


KNOWN = [
    ("DOT", "graph G {\n  a -- b;\n}\n"),
    ("DOT", '// A comment\nstrict digraph "a b"\n{ a -> b }'),
    ("Orange", "3\tlabelled\na\nb\t1\nc\t2\t3\n"),
    ("Newick", "((a:0.1,b:0.2)90:0.3,'c (x)':0.4);\n"),
    ("Newick", "(a,b,(c,d));\n(a,c,(b,d));\n"),
    ("Newick", "(" + "a:0.1," * 5000 + "b:1);"),
    ("FASTA", ">one, 1\nACGTACGT\nAC\n>two\nACGTAC-T\n"),
    ("FASTA", ">one\n" + "ACGT" * 5000),
    ("FASTQ", "@read\nACGT\n+\nIIII\n"),
    ("VCF", "##fileformat=VCFv4.2\n#CHROM\tPOS\n"),
    ("ARFF", "% Iris\n@RELATION iris\n\n@ATTRIBUTE x REAL\n@DATA\n1\n"),
    ("HTML", FRAME.to_html()),
    ("HTML", "\n\n<!DOCTYPE html>\n<html lang='en'>"),
    ("XML", FRAME.to_xml(parser="etree")),
    ("XML", FRAME.to_xml(parser="etree", xml_declaration=False)),
    ("SVG", '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>'),
    ("SPSS", b"$FL2@(#) IBM SPSS STATISTICS" + bytes(99)),
    ("SAS", bytes(12) + b"\xc2\xea\x81\x60\xb3\x14\x11\xcf" + bytes(99)),
    *(("Stata", written(FRAME.to_stata, version=version)) for version in (114, 118)),
    ("SQLite", database()),
    ("tar", written(tar)),
    (r"\.ods", written(ods)),
    *(
        (kind, written(Image.new("RGB", (300, 300)).save, format=kind))
        for kind in ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WebP")
    ),
]


@pytest.mark.parametrize(("name", "body"), KNOWN, ids=[name for name, _ in KNOWN])
def test_a_known_format_is_named(name, body):
    with pytest.raises(UnsupportedError, match=name):
        read(body)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "corner",
    [
        "graph",
        "digraph",
        ">5mm",
        "<5mm",
        "<table>",
        "<html>",
        "(a)",
        "(a,b)",
        "((a))",
        "@id",
        "@relation",
        "BMI",
        "GIF89a",
        "ORC",
        "ORCID",
        "RIFF",
        "dl",
        "LOCUS",
    ],
)
def test_a_table_is_never_taken_for_one(corner, delimiter):
    rows = [[corner, "x", "y"], *([f"{corner}{row}", "1", "2"] for row in range(2000))]
    for count in (3, len(rows)):
        refuse_known_format(io.BytesIO("\n".join(map(delimiter.join, rows[:count])).encode()))


def test_no_sample_is_taken_for_one():
    for folder in ("samples", "cases"):
        for path in Path(__file__).with_name(folder).iterdir():
            refuse_known_format(io.BytesIO(path.read_bytes()))
