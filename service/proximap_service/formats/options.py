"""How to read a file. Each option settles something that a file can leave open."""

from collections.abc import Collection, Iterable
from dataclasses import Field, dataclass, fields
from typing import Any, Literal

from proximap.declaring import Declared, option
from proximap.errors import InputError
from proximap.metrics import METRICS
from proximap_service.formats.encodings import check_encoding

Delimiter = Literal["comma", "semicolon", "tab", "pipe", "space"]
DELIMITERS = {
    "tab": "\t",
    "semicolon": ";",
    "pipe": "|",
    "comma": ",",
    "space": " ",
}  # Earlier ones win a tie.
MARKS = {"point": ".", "comma": ",", None: None}


@dataclass(frozen=True)
class Purpose:
    """What a table is read for. `metric` and `categorical` are the options of the map."""

    metric: str | None = None
    categorical: tuple[str, ...] = ()
    is_preferences: bool = False
    is_plain: bool = False  # Whether it holds weights or positions, and so is no graph or long table.

    @property
    def takes_categories(self) -> bool:
        return self.metric in METRICS and METRICS[self.metric].takes_categories

    @property
    def is_for_counts(self) -> bool:
        return self.metric in METRICS and METRICS[self.metric].is_for_counts


@dataclass(frozen=True, kw_only=True)
class FileOptions(Declared):
    """What is left out is found from the file. A column is given by its name, or its number from 1."""

    input: Literal["distances", "points", "edges", "sources", "preferences"] = option(
        "distances",
        "What a file holds: distances, a table with a row of features for each object, edges, a "
        "workbook's sheet or a pair of columns for each source, or a row of preferences for each rater.",
    )
    objects_in: Literal["rows", "columns"] | None = option(
        None, "Where a table of features has its objects: in rows, unless its format says otherwise."
    )
    layout: Literal["matrix", "phylip", "pairs", "condensed"] | None = option(
        None, "How a text file sets out its distances. A `matrix` is square or a triangle."
    )
    header: bool | None = option(None, "Whether the table's first line names the columns.")
    row_labels: bool | None = option(None, "Whether the first column holds labels, even if they are numbers.")
    label_column: str | None = option(None, "For input=points: the column of labels, by name or number.")
    group_column: str | None = option(
        None, "The variable to colour by; or for input=points the column of groups, by name or number."
    )
    distance_column: str | None = option(None, "For a pair list: the column of distances, by name or number.")
    source_column: str | None = option(
        None, "For a pair list of several `sources`: the column that names each pair's, by name or number."
    )
    ignore_columns: tuple[str, ...] = option(
        (), "For input=points or a pair list: columns to leave out, by name or number."
    )
    keep_columns: tuple[str, ...] = option(
        (), "For input=points: columns that are features whatever they look like, by name or number."
    )
    keep_totals: bool | None = option(
        None, "Whether rows and columns that sum up the others are data. By default not, with a warning."
    )
    long: tuple[str, ...] = option(
        (),
        "For input=points or preferences: the three columns of a long table that give the row, the column "
        "and the value of each cell; or `none`.",
        ordered=True,
    )
    sheet: str | None = option(None, "For a workbook with several sheets: one, by name or number.")
    skip_lines: int | None = option(
        None, "Lines above the table and its header. By default, titles are recognised.", ge=0, le=10_000
    )
    delimiter: Delimiter | None = option(None, "What parts the cells. `space` is any run of spaces and tabs.")
    decimal: Literal["point", "comma"] | None = option(
        None, "The decimal mark. The other mark may then group thousands."
    )
    encoding: str | None = option(
        None, "A text encoding such as `cp1250`. By default, the `charset` of Content-Type, or else detected."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        points = self.input in ("points", "preferences")
        for name in (
            ("layout", "distance_column")
            if points
            else ("label_column", "group_column", "keep_columns", "long")
        ):
            if getattr(self, name) not in (None, ()):
                wanted = "distances" if points else "points"
                raise InputError(f"`{name}` applies only to input={wanted}.", field=name)
        if self.long and len(self.long) != 3 and self.long != ("none",):
            raise InputError(
                "`long` names three columns: of the rows, the columns and the values.", field="long"
            )
        if len(self.long) == 3:
            self.refuse(("label_column", "group_column", "keep_columns"), "a long table")
        if self.source_column is not None and self.input in ("points", "edges"):
            raise InputError(f"`source_column` does not apply to input={self.input}.", field="source_column")
        if self.layout not in (None, "pairs") and self.input == "edges":
            raise InputError(f"input=edges reads a list, not layout={self.layout}.", field="layout")
        if self.layout not in (None, "pairs") and self.names_columns:
            raise InputError(f"layout={self.layout} has no columns to choose or ignore.", field="layout")
        if (
            self.input == "points"
            and self.objects_in == "columns"
            and (self.label_column or self.group_column)
        ):
            raise InputError(
                "With objects_in=columns the header gives the labels. Leave out `label_column` and "
                "`group_column`.",
                field="objects_in",
            )
        if self.encoding is not None:
            check_encoding(self.encoding, "encoding")

    def spelled(self) -> list[str]:
        """Return the options that were set, other than `input`, as `name=value` for each value."""
        given = {each.name: getattr(self, each.name) for each in self.changed_fields()}
        return [
            f"{name}={str(item).lower() if isinstance(item, bool) else item}"
            for name, value in given.items()
            for item in (value if isinstance(value, tuple) else [value])
            if name != "input"
        ]

    def refuse(self, names: Iterable[str], kind: str) -> None:
        """Refuse the options that mean nothing for this kind of file."""
        for name in names:
            if getattr(self, name) != getattr(FileOptions, name):
                raise InputError(f"`{name}` does not apply to {kind}. Leave it out.", field=name)

    def refuse_all_but(self, allowed: Collection[str], kind: str) -> None:
        self.refuse((each.name for each in fields(FileOptions) if each.name not in allowed), kind)

    def check_objects_in(self) -> None:
        """Refuse `objects_in` for a file that is not read as features."""
        if self.objects_in and self.input != "points":
            raise InputError("`objects_in` applies only to input=points.", field="objects_in")

    def for_purpose(self, purpose: Purpose) -> "FileOptions":
        return _WithPurpose(
            **{each.name: getattr(self, each.name) for each in fields(FileOptions)}, _purpose=purpose
        )

    @property
    def purpose(self) -> Purpose:
        return Purpose()

    @property
    def names_columns(self) -> bool:
        return self.distance_column is not None or self.source_column is not None or bool(self.ignore_columns)


@dataclass(frozen=True, kw_only=True)
class _WithPurpose(FileOptions):
    """A purpose is no option of the file, so it is kept out of the fields that the interfaces list."""

    _purpose: Purpose

    @property
    def purpose(self) -> Purpose:
        return self._purpose

    def changed_fields(self) -> list[Field[Any]]:
        return [each for each in super().changed_fields() if each.metadata]
