"""XML from a stranger: parsed without entities, and without expanding namespaces."""

from xml.parsers import expat


def xml_parser() -> expat.XMLParserType:
    """Return a parser that raises `ExpatError` at a document type with declarations of its own.

    Only those can define entities and default attributes, by which a small file becomes a huge one.
    """

    def refuse_declarations(_name: str, _system: str | None, _public: str | None, has_subset: int) -> None:
        if has_subset:
            raise expat.ExpatError("its DOCTYPE declares entities or defaults, which are never expanded")

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse_declarations
    parser.buffer_text = True
    return parser


def local_name(name: str) -> str:
    """Return the name of an element or attribute without its namespace's prefix."""
    return name.rpartition(":")[2]
