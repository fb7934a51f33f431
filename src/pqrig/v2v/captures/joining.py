"""Gathers the frames of our post-quantum messages and certificates.

Unlike a receiver it has the whole file, so nothing expires and the order does not matter.
"""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from pqrig.protocols.endpoint import ProtocolError
from pqrig.protocols.fragments import Fragment, Label, Reassembler
from pqrig.protocols.v2v import dot2, message, splits
from pqrig.protocols.v2v.splits import Split
from pqrig.v2v.captures.entries import Entry


class Frame(NamedTuple):
    """`carrier` is the ECDSA message around a hybrid fragment."""

    fragment: Fragment
    carrier: dot2.Signed | None


class Group(NamedTuple):
    """All the frames that one source sent of one object."""

    first: Entry
    label: Label
    frames: list[Frame]


def gather(found: Iterable[Entry]) -> list[Entry | Group]:
    """A group takes the place of its first frame. Other entries stay as they are."""
    items: list[Entry | Group] = []
    groups: dict[tuple[str | None, Label], Group] = {}
    for entry in found:
        if (frame := _frame_of(entry)) is None:
            items.append(entry)
            continue
        name = entry.source, frame.fragment.label
        if name not in groups:
            groups[name] = Group(entry, frame.fragment.label, [])
            items.append(groups[name])
        groups[name].frames.append(frame)
    return items


def split_of(label: Label) -> Split:
    return Split(label.type & ~splits.HYBRID)


def join(frames: Iterable[Frame]) -> tuple[bytes, Frame] | None:
    """The object, and the frame that completed it."""
    reassembler = Reassembler()
    for frame in frames:
        with contextlib.suppress(ProtocolError):  # other frames may yet give it
            if _repeats(frame.fragment.label.type):
                data = reassembler.add(frame.fragment, None, 0, 0, splits.join_repeating)
            else:
                data = reassembler.add(frame.fragment, None, 0, 0)
            if data is not None:
                return data, frame
    return None


def glimpse(frames: Iterable[Frame]) -> message.Unverified | None:
    """What a message that cannot be joined claims to say."""
    for fragment, carrier in frames:
        if fragment.position == 0 or _repeats(fragment.label.type):
            with contextlib.suppress(ProtocolError):
                return message.read(fragment.shard, carrier.payload if carrier else None)
    return None


def _repeats(kind: int) -> bool:
    return kind & ~splits.HYBRID in (Split.NAIVE, Split.STRUCTURED)


def _frame_of(entry: Entry) -> Frame | None:
    carrier = entry.content if isinstance(entry.content, dot2.Signed) else None
    data = carrier.extension if carrier else entry.content
    kinds = [split | splits.HYBRID for split in Split] if carrier else [*Split, splits.CERTIFICATE]
    if not (isinstance(data, bytes) and data and data[0] in kinds):
        return None
    try:
        fragment = Fragment.read_uneven(data) if _repeats(data[0]) else Fragment.read(data)
    except ProtocolError:
        return None
    return Frame(fragment, carrier) if fragment.label.scheme in message.SCHEME_NAMES else None
