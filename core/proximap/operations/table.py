"""The table of operations."""

from typing import Any

from proximap.operations.align import ALIGN
from proximap.operations.declaration import Operation
from proximap.operations.embed import EMBED
from proximap.operations.evaluate import EVALUATE
from proximap.operations.project import PROJECT

_ALL: tuple[Operation[Any], ...] = (EMBED, EVALUATE, ALIGN, PROJECT)
OPERATIONS = {operation.name: operation for operation in _ALL}
