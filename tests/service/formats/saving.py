"""Saves tables in the binary formats, with the libraries that people use for them."""

import io
import json
import zipfile

import h5py
import numpy as np
import pyarrow as pa
import xlsxwriter
from scipy.sparse import csr_array

UUID = "5ff8655e-44a6-4e32-b3da-de24f6b71c82"


def workbook(rows=None, *, at="A1", edit=None, **sheets):
    """`edit` is called with the workbook and its last sheet."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        top, left = xlsxwriter.utility.xl_cell_to_rowcol(at)
        for name, content in (sheets or {"Sheet1": rows}).items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(content):
                sheet.write_row(top + index, left, [None if cell != cell else cell for cell in row])
        if edit:
            edit(book, sheet)
    return file.getvalue()


def arrow(table, opener=pa.ipc.new_file, **options):
    with opener(file := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=None if len(table) > 1000 else 40)
    return file.getvalue()


def frame_as(kind, frame):
    """A DataFrame with its index, as pandas saves it."""
    if kind == "csv":
        return frame.to_csv().encode()
    if kind == "xlsx":
        frame.to_excel(file := io.BytesIO(), engine="xlsxwriter")
        return file.getvalue()
    if kind == "parquet":
        return frame.to_parquet(row_group_size=50)
    opener = pa.ipc.new_stream if kind == "stream" else pa.ipc.new_file
    return arrow(pa.Table.from_pandas(frame), opener, compression="zstd")


def hdf5_biom(counts, samples, features, edit=None):
    """`counts` has a row for each sample. Only the parts that hold the table are written."""
    matrix = csr_array(np.asarray(counts, float))
    with h5py.File(file := io.BytesIO(), "w") as root:
        root["sample/ids"], root["observation/ids"] = samples, features
        for name in ("data", "indices", "indptr"):
            root.create_dataset(f"sample/matrix/{name}", data=getattr(matrix, name), compression="gzip")
        if edit:
            edit(root)
    return file.getvalue()


def json_biom(counts, samples, features, **changes):
    entries = [[int(row), int(column), counts[column][row]] for column, row in np.argwhere(counts)]
    table = {
        "format": "Biological Observation Matrix 1.0.0",
        "rows": [{"id": name, "metadata": None} for name in features],
        "columns": [{"id": name, "metadata": None} for name in samples],
        "matrix_type": "sparse",
        "data": entries,
    }
    return json.dumps(table | changes).encode()


def artifact(kind, name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{UUID}/provenance/metadata.yaml", "type: Other\n")
        archive.writestr(f"{UUID}/VERSION", "QIIME 2\narchive: 6\nframework: 2024.10.1\n")
        archive.writestr(f"{UUID}/metadata.yaml", f"uuid: {UUID}\ntype: {kind}\nformat: Any\n")
        archive.writestr(f"{UUID}/data/{name}", content)
    return file.getvalue()
