"""From a request's files and query string to an operation's fields and options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from proximap.declaring import Declared
from proximap.errors import InputError, quoted
from proximap.operations.declaration import Operation
from proximap_service.formats.binary.npz import is_numpy, read_arrays
from proximap_service.formats.budget import Budget
from proximap_service.formats.errors import UnsupportedError, naming
from proximap_service.formats.metadata.table import Metadata
from proximap_service.formats.options import FileOptions, Purpose
from proximap_service.formats.reader import read_file
from proximap_service.formats.result import Column, with_implied
from proximap_service.requests.attachments import attachable, read_attachment, read_main_table, takes_data
from proximap_service.requests.headers import FileQuery
from proximap_service.requests.json.body import read_json
from proximap_service.requests.parts import MULTIPART, Part
from proximap_service.requests.skipped import about_file
from proximap_service.requests.sniffing import is_json, is_json_object

MAIN = "data"
JOB_ID_BYTES = 256


@dataclass(frozen=True)
class Body:
    """The data fields and options that a request's files hold.

    Attributes:
        values: The data fields.
        options: The options of a JSON request.
        implied: The options that the format settles.
        locate: Adds a line and column to an error about a cell.
        metadata: Tables that become data fields once the objects' labels are known.
        group_variable: The variable that `group_column` names.
        undecided: For each option that the file cannot be read without, the refusal if it is not given.
        columns: Those of the data's file, with their roles.
        skipped: The numbers that were passed over in the other files.
    """

    values: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)
    implied: Mapping[str, Any] = field(default_factory=dict)
    locate: Callable[[InputError], InputError] = lambda error: error
    metadata: Mapping[str, Metadata] = field(default_factory=dict)
    group_variable: str | None = None
    undecided: Mapping[str, str] = field(default_factory=dict)
    columns: Sequence[Column] = ()
    skipped: Sequence[str] = ()

    def joined(self, query: dict[str, Any], declared: type[Declared]) -> dict[str, Any]:
        """Merge the options of the query string, the body and the file's format, and refuse a contradiction.

        The caller's options overrule the implied ones, except that both lists of `categorical` count.
        """
        for name, value in query.items():
            # Generated clients fill the body with defaults, so those give way.
            if self.options.get(name, value) not in (value, getattr(declared, name), []):
                message = f"`{name}` differs between the query string and the body. Keep one."
                raise InputError(message, field=name)
        given = self.options | query
        if isinstance(named := given.get("categorical"), list | tuple):
            found = self.implied.get("categorical", ())
            given["categorical"] = [*named, *(name for name in found if name not in named)]
        return with_implied(given, self.implied)


def part_names(operation: Operation[Any]) -> list[str]:
    """Return the names of the parts that a request for this operation may have."""
    return [MAIN, *attachable(operation), *operation.reuse]


def read_lone_body(operation: Operation[Any], body: Part, query: FileQuery, budget: Budget) -> Body:
    """Read an HTTP body that is one file. Refuse a lone table where several, or a job, are needed."""
    needs_more = not takes_data(operation) or any(declared.required for declared in operation.fields.values())
    if needs_more and not (query.jobs or is_json(body.file, body.media_type) or is_numpy(body.file)):
        names = ", ".join(f"`{name}`" for name in part_names(operation))
        raise UnsupportedError(
            f"One table is not enough here. Send JSON, an .npz, or {MULTIPART} with parts among: {names}."
        )
    return read_body(operation, {MAIN: body}, query, budget)


def read_body(operation: Operation[Any], parts: Mapping[str, Part], query: FileQuery, budget: Budget) -> Body:
    """Read a request's files. `data` is the main one, and any other replaces the same field in it."""
    attached: dict[str, Any] = {}
    skipped: list[str] = []
    for name in attachable(operation):
        if name in parts:
            with naming(name):
                sheet = query.sheets.get(name)
                attached[name], reading = read_attachment(
                    operation, name, parts[name], FileOptions(sheet=sheet), budget
                )
            skipped += about_file(name, reading, has_options=False)
        elif name in query.sheets:
            raise InputError(f"`{name}_sheet` needs a workbook as `{name}`.", field=f"{name}_sheet")
    ids = {name: parts[name].file.read(JOB_ID_BYTES) for name in operation.reuse if name in parts}
    jobs = _with_jobs({name: each.decode(errors="replace").strip() for name, each in ids.items()}, query.jobs)
    body = _read_grouped(operation, parts.get(MAIN), attached, replace(query, jobs=jobs), budget)
    values = _with_jobs(body.values | attached, jobs)
    metadata = {name: values.pop(name) for name, value in attached.items() if isinstance(value, Metadata)}
    return replace(body, values=values, metadata=metadata, skipped=[*body.skipped, *skipped])


def _with_jobs(values: dict[str, Any], jobs: dict[str, str]) -> dict[str, Any]:
    """Add the query string's job ids to the fields, and refuse one that differs from the body's."""
    for name, job in jobs.items():
        if values.get(name, job) != job:
            raise InputError(f"`{name}` differs between the query string and the body. Keep one.", field=name)
    return values | jobs


def _read_grouped(
    operation: Operation[Any], main: Part | None, attached: dict[str, Any], query: FileQuery, budget: Budget
) -> Body:
    """Read the main file, taking `group_column` as a variable if one has that name, else as a column."""

    def read(group_column: str | None) -> Body:
        options = FileOptions.parse(query.options | {"group_column": group_column})
        if main is None:
            options.refuse_all_but((), f"a request without the part `{MAIN}`")
            return Body({})
        return _read_main(operation, main, attached, options, query, budget)

    name, variables = query.options.get("group_column"), attached.get("variables")
    if name is None or "variables" not in operation.fields:
        return read(name)
    names = _names_of(variables)
    if name in names or main is None or is_json(main.file, main.media_type) or is_numpy(main.file):
        body = read(None)
        if name not in body.values.get("features", ()) or name not in names:  # Else it is no feature.
            return replace(body, group_variable=name)
    try:
        return read(name)
    except InputError as error:
        if name in names or not names or error.field != "group_column":
            raise
        raise InputError(
            f"`group_column` names {quoted(name)}, which is neither a column of groups in the data nor a "
            f"variable: {', '.join(map(quoted, names[:30]))}.",
            field="group_column",
        ) from None


def _names_of(variables: Any) -> list[str]:
    """Return the names of the variables, whether they came as a table or as JSON."""
    if isinstance(variables, Metadata):
        return list(filter(None, variables.header.cells))
    return [each.name for each in variables] if isinstance(variables, list) else []


def _read_main(
    operation: Operation[Any],
    main: Part,
    attached: dict[str, Any],
    options: FileOptions,
    query: FileQuery,
    budget: Budget,
) -> Body:
    """Read the main file as a whole request, as the data, or as the operation's unnamed table."""
    fields, file = operation.fields, main.file
    lacks_a_table = any(fields[name].required and name not in attached for name in attachable(operation))
    unnamed = options.input if options.input in operation.unnamed else operation.unnamed[0]
    if is_json(file, main.media_type):
        options.refuse_all_but(("input",), "a request where the body is JSON")
        # Beside an attachment, an object is a result if a map is needed here, and else the rest of a request.
        if not takes_data(operation) and attached and (fields[unnamed].required or not is_json_object(file)):
            return Body({unnamed: read_attachment(operation, unnamed, main, FileOptions(), budget)[0]})
        given = read_json(file, operation, budget.limits, budget.reserve, options.input)
        return Body({name: given.pop(name) for name in fields if name in given}, given)
    if takes_data(operation) and not (lacks_a_table and ("from_job" in query.jobs or is_numpy(file))):
        options = options.for_purpose(Purpose(query.metric, query.categorical))
        found = read_file(file, options, budget.limits, main.charset, budget.reserve, budget.spool_dir)
        values = {name: value for name, value in vars(found.data).items() if value is not None}
        return Body(
            values,
            implied=found.implied,
            locate=found.locate,
            undecided=found.undecided,
            columns=found.columns,
        )
    if is_numpy(file):
        options.refuse_all_but(["input"] * (options.input == unnamed), "a NumPy file")
        return Body(read_arrays(file, fields, unnamed, budget.renewed()))
    if unnamed == "points":
        query = query.under(_options_of_map(attached, query))
    values, reading = read_main_table(operation, unnamed, main, options, query, budget)
    return Body(values, skipped=about_file(unnamed, reading))


def _options_of_map(attached: dict[str, Any], query: FileQuery) -> Mapping[str, Any]:
    """Return the options of the map on which new points are placed. They are empty without a map."""
    if "from_job" in query.jobs and query.options_of_job:
        return query.options_of_job(query.jobs["from_job"])
    return (attached.get("embedding") or {}).get("options") or {}
