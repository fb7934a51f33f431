"""Reads a file of any of the three forms, which its first bytes tell apart."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pqrig.errors import Caution, InvalidInput
from pqrig.protocols.v2v.asn1 import CoerReader
from pqrig.v2v.captures import hex_lines, layers, links, packets
from pqrig.wire import Malformed

MAX_FILE_BYTES = 512 * 1024**2
_LISTED = 5  # line numbers in a warning


class Entry(NamedTuple):
    """`number` counts packets, lines or raw messages from 1. A `str` says why it is unreadable."""

    number: int
    content: layers.Content | str
    source: str | None = None
    unix_ns: int | None = None


def read(path: Path) -> list[Entry]:
    data = _bytes_of(path)
    try:
        if packets.is_capture(data):
            return list(_from_capture(data, path))
        if layers.starts_a_message(data):
            return list(_from_raw(data))
        return list(_from_text(data.decode("utf-8-sig", errors="replace"), path))
    except Malformed as error:
        raise InvalidInput(f"cannot decode {path}: {error}") from None


def _bytes_of(path: Path) -> bytes:
    try:
        if path.stat().st_size <= MAX_FILE_BYTES:
            with path.open("rb") as file:  # a read reserves all that it asks for
                data = file.read(-1 if path.is_file() else MAX_FILE_BYTES + 1)
                if len(data) <= MAX_FILE_BYTES:
                    return data
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    raise InvalidInput(f"{path} is past the limit of {MAX_FILE_BYTES >> 20} MiB: split it")


def _caution(text: str) -> None:
    warnings.warn(text, Caution, stacklevel=5)


def _from_capture(data: bytes, path: Path) -> Iterator[Entry]:
    number, found, unknown_links = 0, False, set()
    try:
        for number, (link_type, unix_ns, packet) in enumerate(packets.read(data), start=1):
            if link_type not in links.LINKS:
                unknown_links.add(link_type)
                continue
            payload = links.payload(link_type, packet)
            if payload and (content := _content_of(payload)) is not None:
                found = True
                yield Entry(number, content, payload.source, unix_ns)
    except Malformed as error:
        if number == 0:
            raise
        _caution(f"{path}: {error} after packet {number}")
    if unknown_links:
        _caution(f"{path}: packets of link type {min(unknown_links)} cannot be read")
    elif not found:
        _caution(f"{path}: none of its {number} packets is WSMP, or a message in UDP")


def _content_of(payload: links.Payload) -> layers.Content | str | None:
    """None for a datagram of some other protocol."""
    try:
        if payload.is_datagram:
            return layers.read(payload.data)
        return layers.take_wsmp(CoerReader(payload.data, "the packet"))
    except Malformed as error:
        if payload.is_datagram and not payload.data.startswith(layers.SAFETY_STARTS):
            return None
        return str(error)


def _from_raw(data: bytes) -> Iterator[Entry]:
    """Messages end to end. Nothing marks where one starts, so a bad one ends the reading."""
    reader, number = CoerReader(data), 0
    while reader.remaining and (reader.remaining > 2 or reader.peek(2).strip(b"\r\n")):
        number, start = number + 1, reader.position
        try:
            yield Entry(number, layers.take(reader))
        except Malformed as error:
            yield Entry(number, f"{error}; the last {len(data) - start} bytes are unread")
            return


def _from_text(text: str, path: Path) -> Iterator[Entry]:
    if "\0" in text:
        raise Malformed("it is not pcap, pcapng, raw messages or UTF-8 text")
    found, skipped = False, []
    for number, words in hex_lines.lines(text):
        if hex_lines.is_prose(words):
            skipped.append(number)  # the first too: a title, or what was left of a message?
            continue
        found = True
        try:
            yield Entry(number, layers.read(hex_lines.message(words)))
        except Malformed as error:
            yield Entry(number, str(error))
    if not found:
        raise Malformed("it is not pcap, pcapng or raw messages, and no line is a message in hex")
    if skipped:
        numbers = ", ".join(map(str, skipped[:_LISTED]))
        if len(skipped) > _LISTED:
            numbers += f" and {len(skipped) - _LISTED} more"
        _caution(f"{path}: skipped line{'s' * (len(skipped) > 1)} {numbers}, with no message")
