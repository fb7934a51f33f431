"""Text with one message a line, in hex."""

import re
from collections.abc import Iterator

from pqrig.protocols.v2v import wsmp
from pqrig.v2v.captures import layers
from pqrig.wire import Malformed

MAX_LINE = 8 * wsmp.MAX_DATA_BYTES  # room for "0x00, " a byte, and for other columns

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
# A spreadsheet's errors, such as #N/A and #DIV/0!, start no comment.
_COMMENT = re.compile(r"(^|\s)(#(?!N/A|[A-Z/0]{3,8}[!?])|//).*")
_PREFIX = re.compile(r"\b0x|\\x", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_HEX = re.compile(r"[0-9a-fA-F]+")
# More digits than a date or a certificate's id has, and fewer than any message.
_LONG_HEX = re.compile(r"[0-9a-fA-F]{24}")


def lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that has any, outside comments."""
    for number, found in enumerate(_LINE.finditer(text), start=1):
        if len(line := found[1]) > MAX_LINE:
            raise Malformed(f"line {number} is past the limit of {MAX_LINE:,} characters")
        if line and (words := _WORD.findall(_PREFIX.sub(" ", _COMMENT.sub("", line)))):
            yield number, words


def is_prose(words: list[str]) -> bool:
    """Whether the line is a title or the like, and not even a damaged message."""
    joined = "".join(words)
    if _HEX.fullmatch(joined) and layers.starts_a_message(bytes.fromhex(joined[:6].ljust(6, "0"))):
        return False
    return not _LONG_HEX.search(joined)


def message(words: list[str]) -> bytes:
    """The one column that holds a message, or else the whole line with its bytes set apart."""
    columns = [
        bytes.fromhex(word)
        for word in words
        if _LONG_HEX.match(word) and _HEX.fullmatch(word) and len(word) % 2 == 0
    ]
    whole = [data for data in columns if layers.starts_a_message(data)]
    if len(whole) > 1:
        raise Malformed("the line has more than one message")
    if whole:
        return whole[0]
    if not all(_HEX.fullmatch(word) for word in words):
        raise Malformed("the line has characters that are not hex")
    if any(len(word) % 2 for word in words):
        raise Malformed("the line has an odd number of hex digits")
    return bytes.fromhex("".join(words))
