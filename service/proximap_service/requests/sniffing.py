"""Whether a file is JSON."""

import json
import re
from typing import BinaryIO

from proximap_service.formats.binary.biom import is_json_biom
from proximap_service.formats.streams import peek

JSON_TYPE = re.compile(r"application/(.+\+)?json")
# Types that clients send by default, so they say nothing about the body.
VAGUE_TYPE = re.compile(r"|text/plain|application/(octet-stream|x-www-form-urlencoded|(x-)?gzip)")
JSON_START = re.compile(r"""\s*(\{\s*(["'}]|\w+\s*:|$)|\[\s*([\[{]|null\s*,)|$)""")


def is_json(file: BinaryIO, media_type: str = "") -> bool:
    """Tell whether a file is a request or a field's value as JSON. A BIOM table counts as neither."""
    if VAGUE_TYPE.fullmatch(media_type):
        return JSON_START.match(_head(file)) is not None and not is_json_biom(file)
    return JSON_TYPE.fullmatch(media_type) is not None and not is_json_biom(file)


def is_json_object(file: BinaryIO) -> bool:
    """Tell whether a file of JSON holds an object, as opposed to a list."""
    return _head(file).lstrip().startswith("{")


def _head(file: BinaryIO) -> str:
    """Return the start of a file as text, without moving its position."""
    head = peek(file, 1024)
    return head.decode(json.detect_encoding(head), "replace")
