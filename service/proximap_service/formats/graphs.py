"""Graphs as Gephi, igraph, networkx, yEd and Pajek save them: GraphML, GEXF, GML and Pajek's .net.

networkx reads the first three, once what it would refuse or misread in other programs' files is rewritten.
Direction is dropped, and of a node's attributes only its label is kept.
"""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers.expat import ExpatError

import numpy as np

from proximap.arrays import Floats
from proximap.errors import InputError, LimitError, quoted
from proximap.inputs.containers import Pairs
from proximap.inputs.data import Data
from proximap_service.formats.budget import Budget
from proximap_service.formats.encodings import check_encoding, detect_encoding
from proximap_service.formats.errors import UnreadableError, UnsupportedError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.similarities import STRENGTH_NAMES, varies, with_edge_values
from proximap_service.formats.sources.cells import is_number
from proximap_service.formats.sources.markup import local_name, xml_parser
from proximap_service.formats.streams import peek

GRAPH_TYPES = r"(text|application)/(xml|(x-|vnd\.)?(graphml|gexf|gml|pajek)(\+xml)?)"
HEAD_BYTES = 1 << 14
MOST_BYTES = 1 << 26  # These files become Python objects, at a few megabytes a second.
MEMORY_PER_BYTE = 40
EDGE_BYTES, NODE_BYTES = 24, 300
MOST_NAMED = 20

LABELS = ("label", "name")
HEAD_EDGES = 1000  # They show which attributes hold numbers.
LENGTHS, WEIGHTS = ("distance", "length"), ("weight", "value")
BOOKKEEPING = ("id", "key", "label", "edge label", "edge id", "networkx_key")

XML_PROLOG = r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*+)?>)*+"
GML_PROLOG = r'(?:\s++|#[^\n]*+|(?!graph\b)[A-Za-z]\w*+[ \t]++(?:"[^"]*+"|[\d.]++))*+'
GML_START = re.compile(rf"{GML_PROLOG}graph\s*+\[(?=\s*+(?:[#\]]|[A-Za-z]\w*+[\s\[]))")
GML_TO_REWRITE = re.compile(r'"[^"]*+"|#[^\n]*+|(?<![\w.])(\d++)([eE][-+]?\d+)|\bCreator Gephi\b')
PAJEK_START = re.compile(r"(?:\s++|%[^\n]*+|\*network\b[^\n]*+)*+\*vertices[ \t]++\d", re.IGNORECASE)
PAJEK_VERTEX = re.compile(r'(\d+)(?:\s+(?:"((?:\\"(?=.*")|[^"])*)"|(\S+)))?')
PAJEK_QUOTE = re.compile(r'\\"|&#34;')  # As networkx and igraph write one within a label.

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class _Graph:
    """The attributes of each node by its id, and the two ids and the attributes of each edge."""

    nodes: Mapping[Any, Attributes]
    edges: list[tuple[Any, Any, Attributes]]
    edge_defaults: Attributes


@dataclass(frozen=True)
class _Format:
    """A format's name in messages, how its files start, and its parser, which takes XML as bytes."""

    title: str
    start: re.Pattern[str]
    parse: Callable[[Any, Budget], _Graph]
    is_xml: bool = False


def is_graph(file: BinaryIO) -> bool:
    """Tell whether the file starts as one of the formats of graphs does."""
    return _format_of(file) is not None


def read_graph(file: BinaryIO, options: FileOptions, budget: Budget, charset: str | None) -> FileData:
    """Read a graph's edges, and the labels of all its nodes in the file's order."""
    known = _format_of(file)
    assert known is not None
    allowed = ("input", "distance_column", *(() if known.is_xml else ("encoding",)))
    options.refuse_all_but(allowed, f"a {known.title} file")
    if options.input not in ("distances", "edges"):
        raise InputError(f"This {known.title} file holds a graph, and no table.", field="input")
    graph, encoding = _parsed(file, known, options.encoding or charset, budget)
    if not graph.edges:
        raise InputError(f"The {known.title} file has no edges, so nothing places its nodes.")
    budget.check_objects(len(graph.nodes), points=True)
    budget.take(EDGE_BYTES * len(graph.edges))
    labels, label_name = _labels(graph.nodes)
    budget.take_labels(labels, lambda index: f"of node {index + 1}")

    places = {node: place for place, node in enumerate(graph.nodes)}
    first, second = (np.array([places[edge[end]] for edge in graph.edges], np.int64) for end in (0, 1))
    names = list(
        dict.fromkeys([*(name for *_, given in graph.edges for name in given), *graph.edge_defaults])
    )
    name = _value_name(graph, names, options.distance_column)
    values = np.ones(len(first)) if name is None else _values(graph, name)
    ignored = [each for each in names if each != name and each.casefold() not in BOOKKEEPING]

    given = [attributes for *_, attributes in graph.edges[:HEAD_EDGES] if options.distance_column is None]
    numeric = [each for each in ignored if any(is_number(str(edge.get(each))) for edge in given)]
    found = FileData(
        Data(edges=Pairs(first, second, values), labels=labels),
        known.title.lower(),
        implied={"exact_names": True},  # The file declares its nodes, so like names are no slips.
        label_column=label_name,
        ignored_columns=ignored,
        skipped_numbers=[
            f"The edges' {quoted(each)} holds numbers, but is not mapped. "
            "To use it, name it as `distance_column`."
            for each in numeric[:MOST_NAMED]
        ],
        encoding=encoding,
    )
    return with_edge_values(found, name or "", is_weight=(name or "").casefold() in WEIGHTS)


def _format_of(file: BinaryIO) -> _Format | None:
    """Return the format whose start the file has, if any."""
    head = peek(file, HEAD_BYTES)
    text = head.decode(json.detect_encoding(head), "replace")
    return next((known for known in FORMATS if known.start.match(text)), None)


def _parsed(
    file: BinaryIO, known: _Format, encoding: str | None, budget: Budget
) -> tuple[_Graph, str | None]:
    """Parse a file of bounded size. Return its graph, and its encoding unless that is XML's own affair."""
    import networkx as nx

    if (size := file.seek(0, io.SEEK_END)) > MOST_BYTES:
        raise LimitError(
            f"The limit for a {known.title} file is {MOST_BYTES:,} bytes, and this one has {size:,}. Save "
            "its edges as CSV, and send that with input=edges."
        )
    budget.reserve(MEMORY_PER_BYTE * size)
    content = peek(file, size)
    if encoding and not known.is_xml:
        check_encoding(encoding, "charset")
    encoding = None if known.is_xml else encoding or detect_encoding(file)
    try:
        source = content.decode(encoding).removeprefix("\ufeff") if encoding else content
        return known.parse(source, budget), encoding
    except InputError:
        raise
    except (ExpatError, nx.NetworkXError, ValueError) as error:
        fault = f": {str(error).partition(chr(10))[0][:200].rstrip('.')}"
    except (LookupError, TypeError, AttributeError, RuntimeError, SyntaxError):  # networkx checks little.
        fault = ""
    raise UnreadableError(f"The {known.title} file is damaged or cut short{fault}. Save it again.")


def _labels(nodes: Mapping[Any, Attributes]) -> tuple[list[str], str | None]:
    """Return a distinct label for each node, and the attribute that gave them, or None for the ids.

    An attribute serves if it tells most nodes apart. Nodes that share a label get their id after it.
    """
    ids = list(map(str, nodes))
    for name in LABELS:
        given = [
            next((str(value).strip() for key, value in each.items() if _is_label(key, value, name)), "")
            for each in nodes.values()
        ]
        counts = Counter(filter(None, given))
        labels = [
            f"{label} ({node})" if counts[label] > 1 else label or node
            for label, node in zip(given, ids, strict=True)
        ]
        if 2 * len(counts) > len(ids) == len(set(labels)):
            return labels, name
    return ids, None


def _is_label(key: str, value: Any, name: str) -> bool:
    """Tell whether a node's attribute has this name in any letter case, and a plain value."""
    return key.casefold() == name and isinstance(value, str | int | float)


def _value_name(graph: _Graph, names: list[str], wanted: str | None) -> str | None:
    """Choose the edges' attribute that holds their values. None if they have no such attribute."""
    spelled = {name.casefold(): name for name in names}
    if wanted is None:
        if telling := [spelled[name] for name in (*LENGTHS, *STRENGTH_NAMES) if name in spelled]:
            return telling[0]
        # Gephi gives every edge a weight of 1, also beside a `value`.
        weights = [spelled[name] for name in WEIGHTS if name in spelled]
        return next((name for name in weights if varies(_values(graph, name))), next(iter(weights), None))
    if wanted.casefold() not in spelled:
        others = f"Name one of {', '.join(map(quoted, names[:MOST_NAMED]))}." if names else "Leave it out."
        raise InputError(
            f"`distance_column` names {quoted(wanted)}, which no edge has. {others}", field="distance_column"
        )
    return wanted if wanted in names else spelled[wanted.casefold()]


def _values(graph: _Graph, name: str) -> Floats:
    """Return an attribute of each edge. An absent weight is 1, as writers leave that out; others are NaN."""
    default = graph.edge_defaults.get(name, 1 if name.casefold() in WEIGHTS else math.nan)
    values = np.empty(len(graph.edges))
    for index, (first, second, given) in enumerate(graph.edges):
        value = given.get(name, default)
        try:
            values[index] = math.nan if value == "" else float(value)
        except (ValueError, TypeError, OverflowError):
            raise InputError(
                f"The {quoted(name)} of the edge from {quoted(str(first))} to {quoted(str(second))} is "
                f"{quoted(str(value))}, and not one number. Name another attribute with `distance_column`."
            ) from None
    return values


def _of_networkx(graph: Any) -> _Graph:
    """Take the nodes and edges out of a networkx graph."""
    defaults = graph.graph.get("edge_default")
    return _Graph(
        dict(graph.nodes(data=True)),
        list(graph.edges(data=True)),
        defaults if isinstance(defaults, dict) else {},
    )


def _tree(content: bytes, budget: Budget) -> tuple[Element, Element]:
    """Parse XML into elements without namespaces. Return the root and its one graph, within the limits."""
    builder, parser = TreeBuilder(), xml_parser()
    parser.StartElementHandler = lambda name, given: builder.start(local_name(name), given)
    parser.EndElementHandler = lambda name: builder.end(local_name(name))
    parser.CharacterDataHandler = builder.data
    parser.Parse(content, True)
    root = builder.close()
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise InputError(f"The file holds {len(graphs):,} graphs. Save one graph in a file of its own.")
    nodes = Counter(node.get("id") for node in graphs[0].iter("node"))
    budget.check_objects(len(nodes), points=True)
    if None in nodes or max(nodes.values(), default=1) > 1:
        raise ValueError("each node needs an id of its own")
    for edge in graphs[0].iter("edge"):
        for end in ("source", "target"):
            if edge.get(end) is None or (nodes and edge.get(end) not in nodes):
                raise ValueError(f"the {end} of an edge, {quoted(edge.get(end, ''))}, is no node")
    return root, graphs[0]


def _copy(parent: Element, element: Element, *names: str, **added: str) -> Element:
    """Append a childless copy of an element, with only the attributes that are named or added."""
    kept = {name: element.attrib[name] for name in names if name in element.attrib}
    return SubElement(parent, element.tag, kept | added)


def _parse_graphml(content: bytes, budget: Budget) -> _Graph:
    """Read GraphML. Nested graphs are flattened, and every value is passed to networkx as a string."""
    import networkx as nx

    root, graph = _tree(content, budget)
    if graph.find(".//hyperedge") is not None:
        raise UnsupportedError("This GraphML file has hyperedges. Save each as edges between two nodes.")
    plain = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    defaults = {}
    for key in root.iter("key"):
        name = key.get("attr.name") or ("label" if "yfiles.type" in key.attrib else key.attrib["id"])
        SubElement(plain, "key", {"id": key.attrib["id"], "attr.name": name, "attr.type": "string"})
        if key.get("for", "all") in ("edge", "all") and (default := key.findtext("default")):
            defaults[name] = default.strip()
    flat = SubElement(plain, "graph", edgedefault="directed")
    for element in (*graph.iter("node"), *graph.iter("edge")):
        copy = _copy(flat, element, *(("id",) if element.tag == "node" else ("source", "target")))
        for data in element.findall("data"):
            # yEd keeps a label among the elements of a node's drawing.
            text = data.findtext("*/NodeLabel") if len(data) else data.text
            if text is not None:
                _copy(copy, data, "key").text = text.strip()
    budget.take(0)
    found = _of_networkx(nx.parse_graphml(tostring(plain), force_multigraph=True))
    return _Graph(found.nodes, found.edges, defaults)


def _parse_gexf(content: bytes, budget: Budget) -> _Graph:
    """Read GEXF of any version, without its drawing, its times and its nodes' attributes."""
    import networkx as nx

    _, graph = _tree(content, budget)
    plain = Element("gexf", xmlns="http://www.gexf.net/1.2draft", version="1.2")
    flat = SubElement(plain, "graph", defaultedgetype="directed", timeformat="string")
    defaults = {}
    for group in graph.findall("attributes[@class='edge']"):
        declared = _copy(flat, group, "class", "mode")
        for attribute in group.findall("attribute"):
            title = attribute.get("title") or attribute.attrib["id"]
            _copy(declared, attribute, "id", title=title, type="string")
            if default := attribute.findtext("default"):
                defaults[title] = default.strip()
    nodes, edges = SubElement(flat, "nodes"), SubElement(flat, "edges")
    for node in graph.iter("node"):
        _copy(nodes, node, "id", "label")
    for edge in graph.iter("edge"):
        copy = _copy(edges, edge, "source", "target", "weight")
        if given := edge.findall("attvalues/attvalue"):
            values = SubElement(copy, "attvalues")
            for value in given:  # GEXF 1.0 has `id` for `for`.
                _copy(values, value, "value", **{"for": value.get("for") or value.attrib["id"]})
    budget.take(0)
    found = _of_networkx(nx.read_gexf(io.BytesIO(tostring(plain))))
    return _Graph(found.nodes, found.edges, defaults)


def _parse_gml(text: str, budget: Budget) -> _Graph:
    """Read GML, with repeated edges, strings of several lines, and numbers such as igraph's 1e-05."""
    import networkx as nx

    def rewritten(found: re.Match[str]) -> str:
        if found[1]:  # networkx would take the exponent for another attribute.
            return f"{found[1]}.0{found[2]}"
        return "" if found[0].startswith(("#", "Creator")) else " ".join(found[0].splitlines())

    def lines() -> Iterator[str]:
        for number, line in enumerate(text.split("\n")):
            if number % 10_000 == 0:
                budget.take(0)
            yield line

    text = GML_TO_REWRITE.sub(rewritten, text)
    if start := GML_START.match(text):
        text = f"{start[0]} multigraph 1 {text[start.end() :]}"
    found = _of_networkx(nx.parse_gml(lines(), label=None))
    return _Graph(found.nodes, found.edges, {})


def _parse_pajek(text: str, budget: Budget) -> _Graph:
    """Read the network of a Pajek file: vertices, and then edges or arcs as pairs, lists or a matrix.

    Not by networkx, which merges vertices of one label, needs a line for each vertex (igraph writes none),
    and takes the third node of an `*Edgeslist` for a weight.
    """
    nodes: dict[int, Attributes] = {}
    edges: list[tuple[Any, Any, Attributes]] = []
    section, first_mode, row = "", 0, 0
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if number % 10_000 == 0:
            budget.check(EDGE_BYTES * len(edges))
            budget.take(0)
        if not line or line.startswith("%"):
            continue
        cells = line.split()
        try:
            if line.startswith("*"):
                # A project's partitions and vectors have `*Vertices` of their own.
                if cells[0].lower() == "*vertices" and section in PAJEK_VALUES:
                    continue
                section, row = cells[0].lower(), 0
                if section == "*vertices":
                    if nodes:
                        raise InputError("The Pajek file holds several networks. Save one as a .net file.")
                    budget.check_objects(count := int(cells[1]), points=True)
                    budget.reserve(NODE_BYTES * max(count, 0))
                    nodes = {node: {} for node in range(1, count + 1)}
                    first_mode = int(cells[2]) if cells[2:] and cells[2].isdigit() else 0
                elif section not in PAJEK_SECTIONS:
                    raise ValueError
            elif section == "*vertices":
                if not (vertex := PAJEK_VERTEX.match(line)) or int(vertex[1]) not in nodes:
                    raise ValueError
                nodes[int(vertex[1])] = {"label": PAJEK_QUOTE.sub('"', vertex[2] or vertex[3] or "")}
            else:
                row += 1
                if section == "*matrix" and len(cells) != len(nodes) - first_mode:
                    raise ValueError
                for edge in _pajek_edges(section, cells, row, first_mode):
                    if edge[0] not in nodes or edge[1] not in nodes:
                        raise ValueError
                    edges.append(edge)
        except InputError:
            raise
        except (ValueError, IndexError):
            raise ValueError(f"line {number}, {quoted(line)}, does not fit its section") from None
    if section == "*matrix" and row != (first_mode or len(nodes)):
        raise ValueError("its matrix lacks rows")
    return _Graph(nodes, edges, {})


def _pajek_edges(
    section: str, cells: list[str], row: int, first_mode: int
) -> Iterator[tuple[int, int, Attributes]]:
    """Yield the edges of a line. The columns of a two-mode matrix follow the `first_mode` vertices."""
    cells = cells[1:] if cells[0].endswith(":") else cells  # The number of a relation.
    if section in ("*edges", "*arcs"):
        has_weight = len(cells) > 2 and not cells[2][0].isalpha()  # Else its drawing follows at once.
        yield int(cells[0]), int(cells[1]), {"weight": float(cells[2])} if has_weight else {}
    elif section in ("*edgeslist", "*arcslist"):
        yield from ((abs(int(cells[0])), abs(int(cell)), {}) for cell in cells[1:])
    elif section == "*matrix":
        weights = enumerate(map(float, cells), first_mode + 1)
        yield from ((row, column, {"weight": weight}) for column, weight in weights if weight)


PAJEK_VALUES = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
PAJEK_SECTIONS = ("*network", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix", *PAJEK_VALUES)
FORMATS = (
    _Format("GraphML", re.compile(rf"{XML_PROLOG}<(\w+:)?graphml[\s>]", re.DOTALL), _parse_graphml, True),
    _Format("GEXF", re.compile(rf"{XML_PROLOG}<(\w+:)?gexf[\s>]", re.DOTALL), _parse_gexf, True),
    _Format("GML", GML_START, _parse_gml),
    _Format("Pajek", PAJEK_START, _parse_pajek),
)
