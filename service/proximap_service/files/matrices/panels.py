"""R prints a matrix that is wider than the console in panels, each with a header and every row label."""

from proximap_service.files.text.sheet import Sheet

PRINTED_BYTES = 1 << 22  # R stops printing at 99,999 values.


def joined_panels(sheet: Sheet) -> str | None:
    """The panels side by side, on the lines of the first one; None if the sheet is not in panels."""
    if sheet.delimiter != " " or sheet.text.size > PRINTED_BYTES:
        return None
    first = next((line for line in sheet.head[: sheet.start + 1] if line.text[0] == " "), None)
    if first is None:
        return None
    panels: list[list[tuple[int, str, str]]] = []
    for number, text in sheet.lines(first):
        if text[0] != " ":
            panels[-1].append((number, *sheet.label_and_rest(number, text)))
        elif panels and len(panels[-1]) == 1:
            return None
        else:
            panels.append([(number, "", text)])
    if len(panels) == 1 or len({tuple(label for _, label, _ in panel) for panel in panels}) > 1:
        return None
    joined, last = [], 0
    for parts in zip(*panels, strict=True):
        number, label, _ = parts[0]
        joined += ["\n" * (number - last - 1), label, *(f" {rest}" for _, _, rest in parts), "\n"]
        last = number
    return "".join(joined)
