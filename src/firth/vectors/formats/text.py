"""Text vectors: word2vec's and fastText's .vec have a header line, and GloVe's has none."""

import codecs
from collections.abc import Iterable, Iterator

from firth.core.thread_limits import allowed_threads
from firth.core.workers import map_shards
from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import open_output
from firth.vectors.formats.contents import (
    Contents,
    Header,
    from_rows,
    unspaced_words,
    warn_of,
)
from firth.vectors.formats.decimal_writer import decimal_rows
from firth.vectors.formats.text_rows import ParsedBlock, lacks_words, parse_block
from firth.vectors.table import VectorTable

MAX_LINE_BYTES = 1 << 24
SAMPLE_ROWS = 100
# Starting Numba takes as long as Python needs for this much text.
KERNEL_BYTES = 1 << 25


def read(
    blocks: Iterable[bytes],
    name: str,
    dim: int,
    header: Header | None,
    limit: int | None,
    *,
    first_line: int,
    expected_bytes: int,
) -> Contents:
    keys: list[bytes] = []
    numbers = bytearray()  # It grows with what is read, whatever the header promises.
    line = first_line
    for rows in _parsed(_whole_lines(blocks, name), dim, expected_bytes):
        wanted = None if limit is None else limit - len(keys)
        keys += rows.keys[:wanted]
        numbers += rows.matrix[:wanted].data
        if len(keys) == limit:
            break
        line += rows.lines
        if rows.problem:
            raise InputError(f"{name}, line {line}: {rows.problem}")
    if header and len(keys) != limit:
        if len(keys) < header.rows:
            raise header.cut_off(name, f"only {len(keys):,}")
        # GloVe's trainer appends <unk> without counting it.
        if keys[header.rows :] not in ([], [b"<unk>"]):
            extra = [key.decode(errors="replace") for key in keys[header.rows :]]
            warn_of(name, f"words past the {header.rows:,} of its first line are loaded too", extra)
    return from_rows(name, keys, numbers, dim)


def _parsed(blocks: Iterator[bytes], dim: int, expected_bytes: int) -> Iterator[ParsedBlock]:
    """Parse in Python until the text is known to be long enough to repay loading the kernel."""
    if expected_bytes < KERNEL_BYTES:
        seen = 0
        for block in blocks:
            yield parse_block(block, dim, use_kernel=False)
            if (seen := seen + len(block)) >= KERNEL_BYTES:
                break
    yield from map_shards(lambda block: parse_block(block, dim, True), blocks, allowed_threads())


def _whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join([rest, memoryview(block)[:end]])
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line of over 16 MB, which is too long for a vector")
    if rest:
        yield rest + b"\n"


def write_word2vec(table: VectorTable, location: Location) -> None:
    _write(table, location, b"%d %d\n" % (len(table), table.dim), unspaced_words(table.words))


def write_glove(table: VectorTable, location: Location) -> None:
    keys = unspaced_words(table.words)
    if not keys:
        raise InputError("cannot save no words in GloVe's format, which would not record dim")
    # With no header, the first rows alone must show what the file is.
    if not keys[0] or keys[0].startswith(codecs.BOM_UTF8) or lacks_words(keys[:SAMPLE_ROWS]):
        raise InputError(
            f"cannot save {table.words[0]!r} as the first word in GloVe's format, where it would "
            "not be read as a word; use word2vec's format"
        )
    _write(table, location, b"", keys)


def _write(table: VectorTable, location: Location, header: bytes, keys: list[bytes]) -> None:
    with open_output(location) as output:
        output.write(header)
        for block, lines in decimal_rows(table, len(table), " "):
            output.write(b"".join(map(b" ".join, zip(keys[block], lines, strict=True))))
