"""CSV files of any size as people save them, compressed or not, read in chunks under known column names."""

import bz2
import csv
import gzip
import lzma
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl
import pyzstd

from shipsight.errors import TableError

POSITION = {
    "lon": ("lon", "longitude", "long", "lng", "londd", "londeg", "longitudedegrees", "longitudedeg", "x"),
    "lat": ("lat", "latitude", "latdd", "latdeg", "latitudedegrees", "latitudedeg", "y"),
}
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": pyzstd.open}
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, pyzstd.ZstdError)
MAX_UNPACKED_BYTES = 100 << 30
CHUNK_BYTES, MAX_LINE_BYTES, SAMPLE_BYTES = 24 << 20, 1 << 16, 1 << 18
CHUNKS_AT_ONCE = 3


class Layout(NamedTuple):
    separator: str
    width: int
    columns: dict[str, int]
    decimal_comma: bool


class Table:
    """`names` gives each wanted column's spellings, best first, in lower case and without punctuation."""

    def __init__(
        self, path: Path, names: Mapping[str, Sequence[str]], required: Collection[str], numbers: Collection[str]
    ) -> None:
        self.path, self._names, self._required, self._numbers = path, names, required, numbers
        self.rows = self.unreadable = 0
        """So far: the rows that aren't blank, and those of them that lack a required value."""

    def scan(self, keep: Callable[[pl.LazyFrame], pl.LazyFrame], sample: bool = False) -> Iterator[pl.DataFrame]:
        """What `keep` makes of each chunk or, for a `sample`, of the first rows. Absent columns are null."""
        self.rows = self.unreadable = 0
        pending: deque[Future[list[pl.DataFrame]]] = deque()
        with self._reading(), ThreadPoolExecutor(CHUNKS_AT_ONCE) as pool:
            for chunk, layout in self._chunks(sample):
                pending.append(pool.submit(self._parse, chunk, layout, keep))
                if len(pending) == CHUNKS_AT_ONCE:
                    yield self._count(*pending.popleft().result())
            while pending:
                yield self._count(*pending.popleft().result())

    def _count(self, kept: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
        self.rows += counts["rows"].item()
        self.unreadable += counts["rows"].item() - counts["whole"].item()
        return kept

    def _chunks(self, sample: bool) -> Iterator[tuple[bytes, Layout]]:
        total = 0
        for stream in self._streams():
            header = stream.readline(MAX_LINE_BYTES)
            while header and not re.sub(rb"^(\xef\xbb\xbf)?(sep=)?[\s,;|]*", b"", header):
                header = stream.readline(MAX_LINE_BYTES)
            chunk = stream.read(SAMPLE_BYTES) + stream.readline(MAX_LINE_BYTES)
            layout = self._layout(header, chunk)
            yield chunk, layout
            while not sample and (chunk := stream.read(CHUNK_BYTES) + stream.readline(MAX_LINE_BYTES)):
                self._check_size(total := total + len(chunk))
                yield chunk, layout

    def _streams(self) -> Iterator[IO[bytes]]:
        if self.path.suffix.lower() != ".zip":
            with OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb") as stream:
                yield BufferedReader(stream)
            return
        with zipfile.ZipFile(self.path) as archive:
            members = [one for one in archive.infolist() if re.search(r"(^|/)[^./][^/]*\.csv$", one.filename.lower())]
            if not members:
                raise TableError(f"{self.path}: holds no .csv file. Unpack it, and name the table.")
            self._check_size(sum(member.file_size for member in members))
            for member in members:
                with archive.open(member) as stream:
                    yield stream

    def _check_size(self, unpacked: int) -> None:
        if unpacked > MAX_UNPACKED_BYTES:
            raise TableError(f"{self.path}: unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB. Split it.")

    def _layout(self, header: bytes, start: bytes) -> Layout:
        if b"\0" in header or b"\r" in header.rstrip():
            raise TableError(f"{self.path}: isn't UTF-8 text with LF or CRLF line ends. Save it as a UTF-8 CSV.")
        text = header.decode("utf-8-sig", "replace")
        separator = max(",;\t|", key=text.count)
        titles = [
            re.sub(r"[^a-z0-9]", "", title.lower()) for title in next(csv.reader([text], delimiter=separator), [])
        ]
        found = {name: [titles.index(one) for one in known if one in titles] for name, known in self._names.items()}
        columns = {name: places[0] for name, places in found.items() if places}
        if missing := [name for name in self._required if name not in columns]:
            wanted = "; ".join(f"{name} ({', '.join(self._names[name][:3])})" for name in missing)
            raise TableError(f"{self.path}: its first row names no column for {wanted}. Add or correct the header.")
        rows = csv.reader(start.decode("utf-8", "replace").split("\n")[:500], delimiter=separator)
        commas = any("," in "".join(row[columns["lat"] :][:1]) for row in rows)
        return Layout(separator, len(titles), columns, commas)

    def _parse(self, chunk: bytes, layout: Layout, keep: Callable[[pl.LazyFrame], pl.LazyFrame]) -> list[pl.DataFrame]:
        raw = pl.read_csv(
            layout.separator.join(map(str, range(layout.width))).encode() + b"\n" + chunk,
            columns=sorted({*layout.columns.values()}),
            separator=layout.separator,
            infer_schema=False,
            encoding="utf8-lossy",
            truncate_ragged_lines=True,
        )

        def column(name: str) -> pl.Expr:
            text = pl.col(str(layout.columns[name])) if name in layout.columns else pl.lit(None, pl.String)
            if name in self._numbers:
                text = text.str.replace(",", ".", literal=True) if layout.decimal_comma else text
                return text.str.strip_chars().cast(pl.Float64, strict=False).alias(name)
            return text.alias(name)

        first = [pl.col(str(layout.columns[name])).str.len_bytes() > 0 for name in self._required]
        later = [column(name) for name in self._names if name not in self._required]
        rows = raw.with_columns(*map(column, self._required))
        whole = pl.all_horizontal(pl.col(*self._required).is_not_null())
        counts = rows.select(rows=pl.any_horizontal(first).sum(), whole=whole.sum())
        return [keep(rows.lazy().select(*self._required, *later)).collect(), counts]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise TableError(f"{self.path}: can't be opened ({error.strerror}). Check the path.") from error
        except (*DAMAGE, csv.Error, pl.exceptions.ComputeError) as error:
            cause = str(error).strip().splitlines()[0][:120]
            raise TableError(f"{self.path}: is truncated, damaged or not a CSV ({cause}). Save it again.") from error
