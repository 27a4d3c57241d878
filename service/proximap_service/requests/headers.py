"""What a request says of its files before they arrive: their type, and the query string."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from multipart import parse_options_header

from proximap.declaring import Declared, option
from proximap.errors import quoted
from proximap.operations.declaration import Operation
from proximap_service.formats.errors import UnsupportedError
from proximap_service.formats.options import FileOptions
from proximap_service.formats.reader import INPUT_FORMATS
from proximap_service.requests.parts import MULTIPART, boundary_of
from proximap_service.requests.query import Query, read_query
from proximap_service.requests.sniffing import JSON_TYPE, VAGUE_TYPE


@dataclass(frozen=True, kw_only=True)
class JobReference(Declared):
    from_job: str | None = option(None, "For a request of files: the job whose data or map is used.")


@dataclass(frozen=True, kw_only=True)
class FixedJobReference(Declared):
    fixed_from_job: str | None = option(None, "For a request of files: the job whose positions are kept.")


@dataclass(frozen=True, kw_only=True)
class VariablesSheet(Declared):
    variables_sheet: str | None = option(None, "As `sheet`, for a workbook that is sent as `variables`.")


@dataclass(frozen=True, kw_only=True)
class FixedSheet(Declared):
    fixed_sheet: str | None = option(None, "As `sheet`, for a workbook that is sent as `fixed`.")


# The options that an operation takes if it has the field.
JOB_REFERENCES = {"from_job": JobReference, "fixed_from_job": FixedJobReference}
SHEETS = {"variables": VariablesSheet, "fixed": FixedSheet}


@dataclass(frozen=True)
class FileQuery:
    """What the query string says that bears on reading the files.

    Attributes:
        options: The given `FileOptions`, of the main file.
        sheets: The sheet of each attached workbook, by field.
        jobs: The ids of jobs, by field.
        metric: The option of that name, not yet checked. It tells whether features may be text.
        categorical: The option of that name, not yet checked.
        options_of_job: Looks up the options of a job's map, where there is a service to ask.
    """

    options: dict[str, Any] = field(default_factory=dict)
    sheets: dict[str, str] = field(default_factory=dict)
    jobs: dict[str, str] = field(default_factory=dict)
    metric: str | None = None
    categorical: tuple[str, ...] = ()
    options_of_job: Callable[[str], Mapping[str, Any]] | None = None

    def under(self, options: Mapping[str, Any]) -> Self:
        """Return a copy with the `metric` and `categorical` of these options, where their type fits."""
        metric, categorical = options.get("metric"), options.get("categorical")
        names = categorical if isinstance(categorical, list | tuple) else ()
        return replace(
            self, metric=metric if isinstance(metric, str) else None, categorical=tuple(map(str, names))
        )


def file_options_of(operation: Operation[Any]) -> list[type[Declared]]:
    """Return the classes of the query options that describe this operation's files."""
    optional: dict[str, type[Declared]] = {**JOB_REFERENCES, **SHEETS}
    return [FileOptions, *(each for name, each in optional.items() if name in operation.fields)]


def split_query(operation: Operation[Any], query: Query) -> tuple[dict[str, Any], FileQuery]:
    """Split a query string into the operation's own options and those about its files."""
    options, main, *others = read_query(query, operation.options, *file_options_of(operation))
    FileOptions.parse(main | {"group_column": None})  # Whether that fits depends on the files.
    given = {name: value for each in others for name, value in each.items()}
    sheets = {name: given[f"{name}_sheet"] for name in SHEETS if f"{name}_sheet" in given}
    jobs = {name: given[name] for name in JOB_REFERENCES if name in given}
    return options, FileQuery(main, sheets, jobs).under(options)


def check_headers(
    operation: Operation[Any], content_type: str, query: Query
) -> tuple[dict[str, Any], FileQuery]:
    """Refuse a bad Content-Type or query string before the upload, and return the split query."""
    media_type = media_type_of(content_type)
    patterns = (JSON_TYPE.pattern, VAGUE_TYPE.pattern, *(each.media_types for each in INPUT_FORMATS))
    if media_type == MULTIPART:
        boundary_of(content_type)
    elif not any(re.fullmatch(pattern, media_type) for pattern in patterns):
        raise UnsupportedError(
            f"Content-Type {quoted(media_type)} is not supported. Send application/json, a file itself as "
            f"`curl --data-binary @FILE` does, or {MULTIPART} as `curl -F data=@FILE` does."
        )
    return split_query(operation, query)


def media_type_of(content_type: str) -> str:
    """Return a Content-Type in lower case, without its parameters."""
    return content_type.partition(";")[0].strip().lower()


def charset_of(content_type: str) -> str | None:
    """Return the encoding that a Content-Type declares, where that can be believed."""
    # jQuery and others label any body as a form in UTF-8, without a look at it.
    if media_type_of(content_type) == "application/x-www-form-urlencoded":
        return None
    return str(parse_options_header(content_type)[1].get("charset", "")).lower() or None
