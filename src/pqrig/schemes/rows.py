"""The items of a batch, from an array or a sequence, as one buffer that C can walk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqrig.errors import Error, InvalidInput, WrongType
from pqrig.schemes.base import as_bytes

MAX_ITEMS = 10_000_000
_NO_BATCH = (str, bytes, bytearray, memoryview, set, frozenset, Mapping)

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Rows:
    """Item i is `data[offsets[i] : offsets[i + 1]]`, or row i if `data` has two dimensions."""

    data: Bytes
    offsets: NDArray[np.uintp] | None = None

    def __len__(self) -> int:
        return len(self.data) if self.offsets is None else len(self.offsets) - 1

    def __iter__(self) -> Iterator[bytes]:
        if self.offsets is None:
            return (row.tobytes() for row in self.data)
        ends = self.offsets.tolist()
        return (self.data[ends[i] : ends[i + 1]].tobytes() for i in range(len(self)))

    def of_width(self, width: int) -> tuple[Bytes, NDArray[np.bool_]]:
        """A table, with zeros for each item of another length; and which items are in it."""
        if self.offsets is None and self.data.shape[1] == width:
            return self.data, np.ones(len(self), np.bool_)
        fits = np.array([len(item) == width for item in self], np.bool_)
        table = np.zeros((len(self), width), np.uint8)
        table[fits] = stack([item for item in self if len(item) == width], width)
        return table, fits


def as_rows(
    items: Any, what: str, width: int | None = None, error: type[Error] = InvalidInput
) -> Rows:
    """`what` is a plural. An array that is not `width` wide is the caller's mistake, and raises."""
    if isinstance(items, np.ndarray) and items.dtype != object:
        if items.dtype != np.uint8 or items.ndim != 2:
            raise WrongType(
                f"{what} must be a two-dimensional array of uint8 or a sequence of bytes,"
                f" not an array of {items.dtype} with shape {items.shape}"
            )
        _check_size(items, what)
        if width is not None and len(items) and items.shape[1] != width:
            raise error(f"{what} have the wrong length: {items.shape[1]} bytes, expected {width}")
        return Rows(np.ascontiguousarray(items))
    items = as_list(items, what)
    if set(map(type, items)) != {bytes}:
        items = [as_item(item, f"each of {what}") for item in items]
    lengths = list(map(len, items))
    data = np.frombuffer(b"".join(items), np.uint8)
    if len(set(lengths)) == 1:
        return Rows(data.reshape(len(items), lengths[0]))
    return Rows(data, np.cumsum([0, *lengths], dtype=np.uintp))


def as_item(item: Any, what: str) -> bytes:
    """A table is bytes-like too, but in a batch it is a mistake for its rows."""
    if isinstance(item, np.ndarray) and item.ndim > 1:
        raise WrongType(f"{what} must be one row, not an array with shape {item.shape}")
    return as_bytes(item, what)


def as_list(items: Any, what: str) -> list[Any]:
    """Results go by position, so a set or a mapping will not do."""
    is_scalar = isinstance(items, np.ndarray) and items.ndim == 0
    if is_scalar or isinstance(items, _NO_BATCH) or not isinstance(items, Iterable):
        raise WrongType(f"{what} must be an array or a sequence, not {type(items).__name__}")
    listed = list(islice(items, MAX_ITEMS + 1))
    _check_size(listed, what)
    return listed


def _check_size(items: Any, what: str) -> None:
    if len(items) > MAX_ITEMS:
        raise InvalidInput(f"{what} are too many: a batch has at most {MAX_ITEMS:,} items")


def stack(items: Sequence[bytes], width: int | None) -> NDArray[Any]:
    """A table of uint8; or, where lengths vary and `width` is None, an array of `bytes` objects."""
    if width is None:
        return np.array(items, object)
    return np.frombuffer(bytearray().join(items), np.uint8).reshape(len(items), width)
