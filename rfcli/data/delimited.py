"""CSV and its relatives. Pieces of the file go through pandas' C parser, on several threads."""

from collections import Counter, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

from rfcli.data.cells import Block, Cells, Collector
from rfcli.data.layout import Layout, choose_decimal, find_layout, take_head
from rfcli.data.limits import check_shape
from rfcli.data.numerals import are_plain
from rfcli.data.parsing import Parser, Piece
from rfcli.data.settings import DataSettings
from rfcli.data.table import Expected, Table
from rfcli.data.textfile import SEPARATORS, TextFile, choose_separator, records
from rfcli.errors import InputError
from rfcli.memory import reuse_freed_memory

_READ_BYTES, _BLOCK_BYTES = 2**23, 2**20
_BYTES_PER_COLUMN = 2_000  # at least, since each piece costs some time per column


@dataclass(kw_only=True)
class DelimitedTable(Table):
    layout: Layout
    file: TextFile
    separator: str

    def read(self, text: Collection[str], jobs: int) -> Block:
        # Later rows may be longer, hence the margin. The rows are also counted as they come.
        check_shape(self.source, self.estimated_rows, len(self.names), margin=2)
        text = self._text_columns(text)
        parts = self._gather(self.names, text, jobs)
        # A word far down a column of numbers: what was above it must be seen as written too.
        late = [name for name in self.names if name not in text and parts[name].texts]
        if late:
            parts |= self._gather(late, text.union(late), jobs)
        columns = {name: parts.pop(name).cells() for name in self.names}
        return Block(self.source, columns, len(columns[self.names[0]]), 1, self.decimal)

    def blocks(self, names: Collection[str], text: Collection[str]) -> Iterator[Block]:
        first_row = 1
        for columns in self._parsed(self._text_columns(text), _BLOCK_BYTES, jobs=1):
            rows = len(columns[self.names[0]])
            yield Block(self.source, {n: columns[n] for n in names}, rows, first_row, self.decimal)
            first_row += rows

    def _text_columns(self, text: Collection[str]) -> set[str]:
        """Those asked for, and those that start with anything but plain numbers."""
        return set(text) | {
            name
            for position, name in enumerate(self.names)
            if not are_plain(self.layout.column(position), self.decimal)
        }

    def _gather(self, names: list[str], text: set[str], jobs: int) -> dict[str, Collector]:
        parts = {name: Collector(int(1.1 * self.estimated_rows)) for name in names}
        rows = 0
        for columns in self._parsed(text, _READ_BYTES, jobs):
            for name in names:
                parts[name].add(columns[name])
            rows += len(columns[names[0]])
            check_shape(self.source, rows, len(self.names))
        if rows == 0:
            raise InputError(f"{self.source} has no data rows below its header.")
        return parts

    def _parsed(self, text: set[str], size: int, jobs: int) -> Iterator[dict[str, Cells]]:
        """The columns of each piece in turn. The file is read only just ahead of the parsing."""
        spelled = {position for position, name in enumerate(self.names) if name in text}
        parser = Parser(self.source, self.separator, self.decimal, len(self.names), spelled)
        waiting: deque[Future[list[Cells]]] = deque()
        reuse_freed_memory()
        with ThreadPoolExecutor(jobs) as pool:
            for piece in chain(self._pieces(size), [None]):
                if piece:
                    waiting.append(pool.submit(parser.parse, piece))
                while len(waiting) > (jobs if piece else 0):
                    if columns := waiting.popleft().result():
                        yield dict(zip(self.names, columns, strict=True))

    def _pieces(self, size: int) -> Iterator[Piece]:
        line = self.layout.header.line + 1
        size = max(size, _BYTES_PER_COLUMN * len(self.names))
        stretches = self.file.pieces(line - 1, self.separator, size)
        for data, following in pairwise(chain(stretches, [b""])):
            piece = Piece.of(data if following else self._without_total(data, line), line)
            yield piece
            line += piece.lines

    def _without_total(self, data: bytes, first_line: int) -> bytes:
        body = data.rstrip(f" \r\n{self.separator}".encode())
        start = max(body.rfind(b"\n"), body.rfind(b"\r")) + 1
        last = next(records([body[start:].decode()], self.separator))
        if not self.layout.is_total(last.cells):
            return data
        self.total_rows.append(first_line + data.count(b"\n", 0, start))
        return data[:start]


def open_delimited(
    path: Path, is_packed: bool, options: DataSettings, expected: Expected
) -> DelimitedTable:
    file = TextFile.of(path, is_packed, options.encoding)
    with closing(file.lines()) as lines:
        first = list(islice(lines, 60 + (options.header if isinstance(options.header, int) else 0)))
        separator = options.separator or choose_separator(first)
        head = take_head(records(chain(first, lines), separator), options)
    layout = find_layout(str(path), head, options, expected.columns)
    names = layout.names(_width(layout))
    columns = (layout.column(position) for position in range(min(len(names), 300)))
    head_bytes = sum(len(",".join(row.cells).encode(errors="replace")) + 1 for row in layout.head)
    doubted = {",": "", ";": ".,"}.get(separator, ",")
    return DelimitedTable(
        path=path,
        form=f"{file.encoding}, {SEPARATORS.get(separator, repr(separator))}",
        names=names,
        estimated_rows=path.stat().st_size * len(layout.head) // head_bytes,
        decimal=options.decimal or choose_decimal(str(path), columns, expected.decimal, doubted),
        layout=layout,
        file=file,
        separator=separator,
    )


def _width(layout: Layout) -> int:
    """How many cells each record must have: the header's, give or take empty ones at the end."""
    header = layout.header
    usual = Counter(len(record.cells) for record in layout.head).most_common(1)[0][0]
    if not header.cells:
        return usual
    named = max(header.filled) + 1
    overflows = any(any(record.cells[len(header.cells) :]) for record in layout.head)
    return len(header.cells) if usual < named or overflows else usual
