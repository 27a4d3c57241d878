"""Text that does not name its format. Its layout is found from its content, or else it is refused."""

from proximap_service.formats.budget import Budget
from proximap_service.formats.margins.notes import without_notes
from proximap_service.formats.margins.printed import as_one_table, with_numbered_names
from proximap_service.formats.margins.sides import Sides
from proximap_service.formats.margins.size_line import without_size_line
from proximap_service.formats.matrices.condensed import is_flat, read_condensed
from proximap_service.formats.matrices.delimited import read_matrix
from proximap_service.formats.matrices.first_pass import FirstPass
from proximap_service.formats.matrices.layout import choose_layout
from proximap_service.formats.matrices.phylip import count_line, read_phylip
from proximap_service.formats.options import FileOptions
from proximap_service.formats.result import FileData
from proximap_service.formats.sources.lines import Text
from proximap_service.formats.tables.edges import read_edges
from proximap_service.formats.tables.pair_roles import PairRoles
from proximap_service.formats.tables.pairs import read_pairs
from proximap_service.formats.tables.point_roles import PointRoles
from proximap_service.formats.tables.points import read_points
from proximap_service.formats.text.sheet import Sheet

PAIR_LIST_WIDTHS = range(3, 31)
# `as_one_table` comes twice: a short last panel looks like notes, and a note spoils a table's alignment.
TIDYING = (as_one_table, without_notes, as_one_table, without_size_line, with_numbered_names)


def read_table(text: Text, options: FileOptions) -> FileData:
    options.check_objects_in()
    if edges := read_edges(text, options):
        return edges
    sheet, budget = Sheet(text, options), text.budget
    layout = "pairs" if options.names_columns else options.layout
    is_counted = options.input == "distances" and layout is None and count_line(sheet) is not None
    if layout == "phylip" or is_counted:
        return read_phylip(sheet, budget)
    for step in TIDYING:
        sheet = step(sheet)
    if options.input == "points":
        return read_points(PointRoles(sheet), budget)
    if layout == "condensed" or (layout is None and is_flat(sheet)):
        return read_condensed(sheet, budget)
    if layout == "pairs":
        return read_pairs(PairRoles(sheet), budget)
    return _read_matrix_or_pairs(sheet, budget)


def _read_matrix_or_pairs(sheet: Sheet, budget: Budget) -> FileData:
    widest = max(line.width for line in sheet.head[sheet.start :])
    roles = PairRoles(sheet) if sheet.options.layout is None and widest in PAIR_LIST_WIDTHS else None
    if roles and roles.is_certain():
        return read_pairs(roles, budget)
    sides = Sides(sheet)
    sheet = sides.sheet
    budget.check_objects(sum(map(bool, sheet.head[sheet.start].cells)) - 1)
    first_pass = FirstPass(sheet, budget)
    chosen = choose_layout(first_pass)
    if roles and chosen.diagonal is None and not chosen.names and roles.is_likely():
        return read_pairs(roles, budget)
    return sides.noted_in(read_matrix(first_pass, chosen, budget))
