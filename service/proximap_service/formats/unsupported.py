"""Known formats that hold no table that can be read. Each is refused by its name."""

import re
from codecs import BOM_UTF8
from typing import BinaryIO

from proximap_service.formats.binary.biom import HDF5
from proximap_service.formats.binary.npz import NPY
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.sources.archives import ZIP
from proximap_service.formats.streams import peek

AS_CSV = "Save the table as CSV and send that."
UNPACK = "Send it plain, or compressed once with gzip."
NO_PICTURE = "Send the numbers themselves, as CSV."
OF_SEQUENCES = "Compute their distances, as with snp-dists or Mash, and send those."
NO_TABLE = "not a table with named columns. Send text, a workbook, Parquet or Arrow."
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old Excel .xls workbook, or one with a password. Save it as .xlsx or as CSV.",
    b"%PDF-": f"a PDF document. {AS_CSV}",
    b"FEA1": "in the first version of Feather. Save it again with a current library.",
    b"MATLAB 5.0 MAT": f"a MATLAB file. {AS_CSV}",
    b"MATLAB 7.3 MAT": f"a MATLAB file. {AS_CSV}",
    b"X\n\0\0": "an R .rds file. Write it with write.csv(as.matrix(d)) and send that.",
    b"RDX3\n": "an R workspace. Write the table with write.csv(as.matrix(d)) and send that.",
    b"\x80\x04": "a pickle, and those are never loaded. Save it with numpy.save, or as CSV.",
    b"\x80\x05": "a pickle, and those are never loaded. Save it with numpy.save, or as CSV.",
    b"\x1f\x8b": f"still compressed. {UNPACK}",
    b"BZh91AY": f"compressed with bzip2. {UNPACK}",
    b"\xfd7zXZ": f"compressed with xz. {UNPACK}",
    b"\x28\xb5\x2f\xfd": f"compressed with zstd. {UNPACK}",
    b"RDX2\n": "an R workspace. Write the table with write.csv(as.matrix(d)) and send that.",
    b"SQLite format 3\0": "an SQLite database. Export the table as CSV and send that.",
    b"\0" * 12 + b"\xc2\xea\x81\x60": f"a SAS data set. {AS_CSV}",
    b"HEADER RECORD*******LIB": f"a SAS transport file. {AS_CSV}",
    b"<stata_dta>": f"a Stata data set. {AS_CSV}",
    b"Obj\x01": f"an Avro file. {AS_CSV}",
    b"\x6c\x1b\x01": "a PLINK .bed file of genotypes. Send the result of `plink --distance square`.",
    b"{\\rtf": f"an RTF document. {AS_CSV}",
    b"7z\xbc\xaf\x27\x1c": f"a 7-Zip archive. {UNPACK}",
    b"Rar!\x1a\x07": f"a RAR archive. {UNPACK}",
    b"\x04\x22\x4d\x18": f"compressed with LZ4. {UNPACK}",
    b"\x89PNG\r\n": f"a PNG image. {NO_PICTURE}",
    b"\xff\xd8\xff": f"a JPEG image. {NO_PICTURE}",
    **dict.fromkeys((b"II*\0", b"MM\0*"), f"a TIFF image. {NO_PICTURE}"),
    **dict.fromkeys((b"CDF\x01", b"CDF\x02", b"CDF\x05"), f"a NetCDF file. {AS_CSV}"),
    # As the data, these have readers of their own.
    **dict.fromkeys((NPY, ZIP, HDF5), NO_TABLE),
}
# Formats whose first bytes a table could have too, so more of their structure must be there.
PATTERNS = {
    rb"\$FL[23]@\(#\)": f"an SPSS data set. {AS_CSV}",
    rb"[\x69-\x73][\x01\x02]\x01\0": f"a Stata data set. {AS_CSV}",
    rb"(?s:.{8})DUCK[^\0]\0\0\0": "a DuckDB database. Export the table as Parquet and send that.",
    rb"ORC[\0-\x08\x0a]\S*?[\0-\x08]": f"an ORC file. {AS_CSV}",
    rb"(?s:.{257})ustar(?:\0|  \0)": "a tar archive. Send the file inside it.",
    rb"GIF8[79]a(?s:.{0,7})[\0-\x08\x80-\xff]": f"a GIF image. {NO_PICTURE}",
    rb"RIFF(?s:.{4})WEBPVP8": f"a WebP image. {NO_PICTURE}",
    rb"BM(?s:.{4})\0\0\0\0": f"a BMP image. {NO_PICTURE}",
    rb"\s*(?:<[?!][^>]*+>\s*+)*+<svg[\s>]": f"an SVG image. {NO_PICTURE}",
    rb"(?i)\s*(?:<(?:\?|!--)[^>]*+>\s*+)*+<(?:!doctype html|"
    rb"(?:html|head|body|table|div|meta|style)(?:>\s*+[<.]|\s++[\w:-]+=))": (
        "an HTML page. Send the data file itself, and not the page that shows it."
    ),
    rb"\s*(?:<\?xml\s|<!DOCTYPE\s|<!--|<[\w:]+\s+xmlns|<([\w:]+)[^<>]*+>\s*+<\w(?s:.*)</\w)": (
        f"an XML document, of which only GraphML and GEXF are read, as the data. {AS_CSV}"
    ),
    rb"(?i)(?:\s++|(?://|#)[^\n]*+|/\*(?s:.*?)\*/)*+"
    rb"(?:strict\s+)?(?:di)?graph(?:\s+(?:\w+|\"[^\"]*\"))?\s*\{": (
        "a Graphviz DOT graph. Convert it with `gv2gml`, and send the GML."
    ),
    rb"(?i)dl[\s,]+n\s*=\s*\d": "a UCINET DL network. Save it as Pajek's .net and send that.",
    rb"(?i)nodedef>\s*name": "a GDF graph. Save it as GraphML and send that.",
    rb"(?i)(?:\s++|%[^\n]*+)*+@relation\s[^\n]*+(?:\s++|%[^\n]*+)*+@attribute\s": f"in Weka's ARFF. {AS_CSV}",
    rb"##fileformat=VCF": "a VCF file of variants. Send the result of `plink --distance square`.",
    rb"##gff-version\s": "a GFF file of annotations. Send a table of distances or features.",
    rb"@HD\tVN:|@SQ\tSN:": f"a SAM file of reads. {OF_SEQUENCES}",
    rb"\s*>[^\n]*+\n[A-Za-z*.-]{4,}+\r?(?:\n[A-Za-z*.-]*+\r?)*+(?:(?<=\n)>|\Z)": (
        f"in the FASTA format of sequences. {OF_SEQUENCES}"
    ),
    rb"@[^\n]*+\n[A-Za-z.]++\r?(?:\n\+|(?<=[A-Za-z]{200})\Z)": f"a FASTQ file. {OF_SEQUENCES}",
    rb"CLUSTAL[^\n]* alignment|# STOCKHOLM 1": f"an alignment of sequences. {OF_SEQUENCES}",
    rb"LOCUS {7}\S+ +\d+ (?:bp|aa) ": f"a GenBank record. {OF_SEQUENCES}",
    rb"\d+\t(?:(?:a?symmetric|axis=\d)\t)*(?:labell?ed|(?:row|col)_labels)"
    rb"(?:\t(?:\w+_labels|axis=\d|a?symmetric))*\s*\n": (
        "an Orange .dst matrix. Save it as .xlsx with Orange's Save Distance Matrix, and send that."
    ),
}
NEWICK = "a Newick tree. Send its tips' distances, such as those of cophenetic() in R's ape."
NEWICK_NOISE = re.compile(rb"'[^'\n]*'|\[[^\]]*\]|\s+")  # Quoted names, comments and blanks.
HEAD_BYTES = 1 << 13


def refuse_known_format(file: BinaryIO) -> None:
    """Raise an error that names the file's format and a remedy, if it is known to hold no readable table."""
    head = peek(file, HEAD_BYTES)
    for signature, advice in UNSUPPORTED.items():
        if head.startswith(signature):
            raise UnsupportedError(f"This file is {advice}")
    text = head.removeprefix(BOM_UTF8)
    for pattern, advice in PATTERNS.items():
        if re.match(pattern, text):
            raise UnsupportedError(f"This file is {advice}")
    if _is_newick(text, is_whole=len(head) < HEAD_BYTES):
        raise UnsupportedError(f"This file is {NEWICK}")


def _is_newick(head: bytes, *, is_whole: bool) -> bool:
    """Tell whether a file opens a bracket that closes only before a semicolon, or not within `head`.

    A table's first cell may start with a bracket too, but closes it, or has no comma or colon inside.
    """
    if not head.lstrip().startswith((b"(", b"[&")):
        return False
    tree, depth = NEWICK_NOISE.sub(b"", head), 0
    for bracket in re.finditer(rb"[()]", tree):
        depth += 1 if bracket[0] == b"(" else -1
        if depth <= 0:
            ends = re.match(rb"[^(),;]*;(?:\Z|\((?=[^;]*,[^;]*,))", tree[bracket.end() :])
            return ends is not None and b"," in tree[: bracket.end()]
    return not is_whole and depth > 0 and b"," in tree and (b":" in tree or tree.count(b"(") > 9)
