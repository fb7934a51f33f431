"""How large a trace file may be. docs/traces.md lists these for users."""

from pqrig.errors import TraceError

MIB = 1 << 20
GIB = 1 << 30

FILE_BYTES = 16 * GIB
UNPACKED_BYTES = 8 * GIB  # about four hours of a PPK2 at its full rate
ARCHIVE_MEMBERS = 100_000
ARCHIVE_LIST_BYTES = 16 * MIB
SETTINGS_BYTES = MIB
LINE_BYTES = 65_536
COLUMNS = 256
WINDOWS = 1_000_000

# Measured signals are noisy and pack to no less than about a hundredth; deflate reaches 1/1030.
_PACKING_RATIO = 250
_ALWAYS_UNPACKED_BYTES = 128 * MIB


def check_size(what: str, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise TraceError(
            f"{what} is {size_bytes / MIB:,.1f} MiB, past the limit of {limit_bytes // MIB:,} MiB"
        )


def check_unpacked(unpacked_bytes: int, packed_bytes: int) -> None:
    """Refuse a compression bomb by the size that it declares, before any of it is unpacked."""
    check_size("its unpacked size", unpacked_bytes, UNPACKED_BYTES)
    if unpacked_bytes > max(_ALWAYS_UNPACKED_BYTES, _PACKING_RATIO * packed_bytes):
        raise TraceError(
            f"its unpacked size of {unpacked_bytes / MIB:,.1f} MiB is past the limit of "
            f"{_PACKING_RATIO} times its own"
        )


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise TraceError(f"it has {count:,} columns, past the limit of {COLUMNS}")
