"""Changes a valid input a little, so that most of it still gets past the first check."""

import marshal
import random
import re

_EDGES = (0, 1, 2, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFFFF, 2**31 - 1, 2**31, -1, -2)
_NUMBERS = (
    *("0", "-0", "-1", "1", "2", "255", "65536", "0.5", "1e-9", "1e-320", "1e99", "1e308"),
    *("-1e308", "1e999", "nan", "inf", "-inf", "1,5", "1.000", "0x10", "1_000", "1e", "1.2.3"),
    *(".5", "5.", "00", "24:00:61", "2025-02-30", "\u0663", "\u00b2", "\uff11"),
    *(str(2**bits) for bits in (31, 63, 64, 1100)),
    "9" * 5000,
)
_MARKS = (*",;\t|:=#\"'()[]{}<>&%$\\/*- \r\n\0", "\r\n", "\ufeff", "\u00b5", "\u0130", "\u2028", "")
_VALUES = (
    *(None, True, False, 0, 1, -1, 2**31, 2**64, 10**400, 0.5, 1e-320, 1e308),
    *(float("nan"), float("inf"), "", " ", "x", "*", "1", "\0", "\ud800", "x" * 300),
    *([], [[]], [None], [""], [0], [1, "x"], [{}], {}, {"": ""}, {"x": {}}, {"x": []}),
)
_TOKEN = re.compile(rb"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|[A-Za-z_]+|.", re.DOTALL)


class Mutator(random.Random):
    """`last` is the newest input that it made, for the report of a finding."""

    last = None

    def below(self, bound):
        return int(self.random() * bound)

    def one_in(self, odds):
        return self.random() * odds < 1

    def among(self, weights):
        """A key of the mapping, in proportion to its value."""
        return self.choices(list(weights), weights.values())[0]

    def binary(self, data):
        return self._changed(bytearray(data), self._edit_bytes, bytes)

    def text(self, data):
        """By numbers, words, separators and lines, and now and then by bytes."""
        data = data.encode() if isinstance(data, str) else data
        if self.one_in(8):
            return self.binary(data)
        return self._changed(data.splitlines(keepends=True) or [b""], self._edit_lines, b"".join)

    def tree(self, value):
        """What JSON or TOML holds, with values replaced, dropped, renamed or moved."""
        return self._changed(_copy(value), self._edit_tree, lambda changed: changed)

    def _changed(self, parts, edit, join):
        for _ in range(2 + self.below(5) if self.one_in(4) else 1):
            edit(parts)
        self.last = join(parts)
        return self.last

    def _somewhere(self, length):
        """Headers, lengths and tags are at the two ends."""
        near = self.below(min(length, self.choice((8, 64))))
        return self.choice((near, near, max(0, length - 1 - near), *[self.below(length)] * 2))

    def _edit_bytes(self, data):
        at, run = self._somewhere(len(data)), 1 + self.below(len(data) if self.one_in(8) else 8)
        match self.below(14) if data else 13:
            case 0 | 1 | 2:
                data[at] ^= 1 << self.below(8)
            case 3 | 4:
                data[at] = (data[at] + self.choice((-2, -1, 1, 2))) % 256
            case 5 | 6:
                data[at] = self.below(256)
            case 7 | 8:
                width, order = self.choice((1, 2, 4, 8)), self.choice(("big", "little"))
                edge = (self.choice(_EDGES) % 256**width).to_bytes(width, order)
                data[at : at + width] = edge[: len(data) - at]
            case 9:
                data[at : at + run] = self.choice((b"\0", b"\xff")) * min(run, len(data) - at)
            case 10:
                del data[at:]
            case 11:
                del data[at : at + run]
            case 12:
                source = self.below(len(data))
                data[at:at] = data[source : source + run]
            case _:
                at = self.choice((at, len(data)))
                data[at:at] = self.randbytes(min(run, 64))

    def _edit_lines(self, lines):
        at, other = self._somewhere(len(lines)), self.choice(lines)
        match self.below(16):
            case 0:
                lines[at] = b""
            case 1:
                lines.insert(at, other)
            case 2:
                lines[at:] = [lines[at][: self.below(len(lines[at]) + 1)]]
            case 3:
                old = self.choice(_TOKEN.findall(other) or [b""])
                new = self._token(old, other)[:40]
                lines[:] = [line.replace(old, new, 8) for line in lines]
            case _:
                tokens = _TOKEN.findall(lines[at]) or [b""]
                place = self.below(len(tokens))
                tokens[place] = self._token(tokens[place], other)
                lines[at] = b"".join(tokens)

    def _token(self, old, other_line):
        match self.below(8):
            case 0 | 1:
                return self.choice(_TOKEN.findall(other_line) or [b""])
            case 2:
                return self.choice((old.swapcase(), old * 2, old[:8] * 300, old[:-1]))
            case 3:
                return old + self.choice(_MARKS).encode()
            case _:
                is_number = old[:1].isdigit() or self.one_in(4)
                return self.choice(_NUMBERS if is_number else _MARKS).encode()

    def _edit_tree(self, root):
        if not (places := list(_places(root))):
            return
        (parent, key), (donor, donor_key) = self.choice(places), self.choice(places)
        match self.below(8):
            case 0:
                del parent[key]
            case 1 if isinstance(parent, dict):
                parent[str(donor_key)] = parent.pop(key)
            case 2 | 3:
                parent[key] = _copy(donor[donor_key])
            case 4 if isinstance(parent[key], str):
                text = self.text(parent[key].encode(errors="replace"))
                parent[key] = text.decode(errors="replace")
            case 5:
                parent[key] = [parent[key]] * self.below(3)
            case _:
                parent[key] = _copy(self.choice(_VALUES))


def _copy(value):
    return marshal.loads(marshal.dumps(value, 2))  # several times as fast as `deepcopy`


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
