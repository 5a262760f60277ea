"""The parts of a report, and how each reads as text and as HTML."""

import base64
import struct
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

_WIDTH = 88
DPI = 144


@dataclass(frozen=True)
class Heading:
    """A title (level 1) or a section's name."""

    words: str
    level: int = 2

    def text(self) -> str:
        return f"{self.words}\n{'=-'[self.level - 1] * len(self.words)}"

    def html(self) -> str:
        return f"<h{self.level}>{escape(self.words)}</h{self.level}>"


@dataclass(frozen=True)
class Paragraph:
    """Running text; ``kind`` is "plain", "lead" or "note"."""

    words: str
    kind: str = "plain"

    def text(self) -> str:
        return textwrap.fill(self.words, _WIDTH, break_on_hyphens=False)

    def html(self) -> str:
        return f'<p class="{self.kind}">{escape(self.words)}</p>'


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[str]

    def text(self) -> str:
        return "\n".join(
            textwrap.fill(
                f"- {item}", _WIDTH, subsequent_indent="  ", break_on_hyphens=False
            )
            for item in self.items
        )

    def html(self) -> str:
        return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in self.items)}</ul>"


@dataclass(frozen=True)
class Table:
    """Formatted cells. The first ``stub`` columns are words, the rest numbers."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    strong: frozenset[tuple[int, int]] = frozenset()  # (row, column) to emphasise
    stub: int = 1

    def text(self) -> str:
        columns = []
        for j, (name, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            if j >= self.stub and any(cell.endswith("*") for cell in cells):
                cells = [cell if cell.endswith("*") else f"{cell} " for cell in cells]
            words = [word[:24] for word in name.split()]
            limit = 40 if j < self.stub else max(11, *map(len, cells + words))
            top = textwrap.wrap(name, limit)
            body = [textwrap.wrap(c, limit) if len(c) > limit else [c] for c in cells]
            width = max(len(line) for cell in (top, *body) for line in cell)
            columns.append((width, "<" if j < self.stub else ">", [top, *body]))
        # A table wider than the page continues below, as in R.
        parts, used = [columns[:1]], columns[0][0]
        for column in columns[1:]:
            if used + column[0] + 2 > _WIDTH and len(parts[-1]) > 1:
                parts.append(columns[:1])
                used = columns[0][0]
            parts[-1].append(column)
            used += column[0] + 2
        grids = "\n\n".join(_grid(part) for part in parts)
        caption, note = Paragraph(self.caption).text(), Paragraph(self.note).text()
        return f"{caption}\n{grids}\n{note}".rstrip()

    def html(self) -> str:
        def cell(tag: str, i: int, j: int, words: str) -> str:
            kinds = ["words"] * (j < self.stub) + ["strong"] * ((i, j) in self.strong)
            style = f' class="{" ".join(kinds)}"' if kinds else ""
            content = escape(words)
            if tag == "td" and j >= self.stub:
                content = content.replace("*", '<span class="star">*</span>')
            return f"<{tag}{style}>{content}</{tag}>"

        head = "".join(cell("th", -1, j, name) for j, name in enumerate(self.header))
        body = "\n".join(
            f"<tr>{''.join(cell('td', i, *item) for item in enumerate(row))}</tr>"
            for i, row in enumerate(self.rows)
        )
        dense = ' class="dense"' if len(self.header) > 10 else ""
        note = Paragraph(self.note, "note").html() if self.note else ""
        return (
            f'<div class="tabular"><p class="caption">{escape(self.caption)}</p>'
            f'<div class="scroll"><table{dense}><thead><tr>{head}</tr></thead>'
            f"<tbody>\n{body}\n</tbody></table></div>{note}</div>"
        )


@dataclass(frozen=True)
class Picture:
    """A figure as PNG. Text leaves it out."""

    caption: str
    png: bytes

    def text(self) -> str:
        return ""

    def html(self) -> str:
        (pixels,) = struct.unpack(">I", self.png[16:20])
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        caption = escape(self.caption)
        return (
            f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" '
            f'width="{pixels * 96 // DPI}" src="{source}"></figure>'
        )


Block = Heading | Paragraph | Bullets | Table | Picture


def _grid(columns: list[tuple[int, str, list[list[str]]]]) -> str:
    lines = []
    for i in range(len(columns[0][2])):
        height = max(len(cells[i]) for _, _, cells in columns)
        padded = []
        for width, align, cells in columns:
            blank = [""] * (height - len(cells[i]))
            cell = cells[i] + blank if i else blank + cells[i]
            padded.append([f"{line:{align}{width}}" for line in cell])
        lines += ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        if i == 0:
            lines.append("  ".join("-" * width for width, _, _ in columns))
    return "\n".join(lines)


def as_text(blocks: Iterable[Block]) -> str:
    """Return the report for a terminal."""
    return "\n\n".join(filter(None, (block.text() for block in blocks)))


def as_fragment(blocks: Iterable[Block]) -> str:
    """Return HTML whose styles touch nothing else in a notebook."""
    css = files(__package__).joinpath("_report.css").read_text("utf-8")
    body = "\n".join(block.html() for block in blocks)
    # Notebooks would typeset whatever lies between two dollar signs.
    classes = "skdisc-report tex2jax_ignore mathjax_ignore"
    body = body.replace("$", "<span>$</span>")
    return f'<style>\n{css}</style>\n<div class="{classes}">\n{body}\n</div>'


def as_page(fragment: str, title: str) -> str:
    """Return a whole page that needs no other file."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n</head>\n<body>\n{fragment}\n</body>\n</html>\n"
    )
