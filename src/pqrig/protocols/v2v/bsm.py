"""The core data of a basic safety message (SAE J2735), inside its MessageFrame, in UPER.

Every field is an integer of fixed width that holds the value less its lower bound.
"""

from typing import NamedTuple, Self

from pqrig.errors import InvalidInput
from pqrig.protocols.v2v import wsmp
from pqrig.wire import Malformed, Reader

MESSAGE_ID = 20

_PER_DEGREE = 10_000_000
_PER_M_S = 50
_PER_HEADING_DEGREE = 80
_NO_SECOND = 65535
_LAST_SECOND_MS = 60999  # of a minute with a leap second
_NO_LATITUDE = 90 * _PER_DEGREE + 1
_NO_LONGITUDE = 180 * _PER_DEGREE + 1
_NO_ELEVATION = -4096
_NO_SPEED = 8191
_NO_HEADING = 360 * _PER_HEADING_DEGREE


class Bsm(NamedTuple):
    """The standard's own integers, in its order. Each default means "unavailable".

    The properties give degrees, metres and seconds, or None for a value that is unavailable or
    past its range.
    """

    count: int = 0  # type: ignore[assignment]  # hides tuple.count
    id: int = 0
    second_ms: int = _NO_SECOND
    latitude: int = _NO_LATITUDE
    longitude: int = _NO_LONGITUDE
    elevation: int = _NO_ELEVATION
    semi_major: int = 255
    semi_minor: int = 255
    orientation: int = 65535
    transmission: int = 7
    speed: int = _NO_SPEED
    heading: int = _NO_HEADING
    steering_angle: int = 127
    acceleration_forward: int = 2001
    acceleration_sideways: int = 2001
    acceleration_vertical: int = -127
    yaw_rate: int = 0
    brakes: int = 1 << 14
    width: int = 0
    length: int = 0

    @classmethod
    def of(
        cls,
        *,
        count: int = 0,
        id: int = 0,
        second_ms: int = _NO_SECOND,
        latitude_deg: float | None = None,
        longitude_deg: float | None = None,
        speed_m_s: float | None = None,
        heading_deg: float | None = None,
    ) -> Self:
        """The count wraps at 128. A heading is clockwise from north."""
        latitude, longitude, speed, heading = _NO_LATITUDE, _NO_LONGITUDE, _NO_SPEED, _NO_HEADING
        if latitude_deg is not None:
            latitude = _scaled("latitude", latitude_deg, _PER_DEGREE, -90, 90)
        if longitude_deg is not None:
            longitude = _scaled("longitude", longitude_deg, _PER_DEGREE, -180, 180)
            if longitude == -180 * _PER_DEGREE:  # the standard has only 180 east
                longitude = -longitude
        if speed_m_s is not None:
            speed = _scaled("speed", speed_m_s, _PER_M_S, 0, (_NO_SPEED - 1) / _PER_M_S)
        if heading_deg is not None:
            heading = _scaled("heading", heading_deg, _PER_HEADING_DEGREE, -360, 360) % _NO_HEADING
        return cls(count % 128, id, second_ms, latitude, longitude, speed=speed, heading=heading)

    @property
    def second_s(self) -> float | None:
        """Within the minute of UTC."""
        return self.second_ms / 1000 if self.second_ms <= _LAST_SECOND_MS else None

    @property
    def latitude_deg(self) -> float | None:
        return self.latitude / _PER_DEGREE if self.latitude < _NO_LATITUDE else None

    @property
    def longitude_deg(self) -> float | None:
        return self.longitude / _PER_DEGREE if self.longitude < _NO_LONGITUDE else None

    @property
    def elevation_m(self) -> float | None:
        return self.elevation / 10 if self.elevation != _NO_ELEVATION else None

    @property
    def speed_m_s(self) -> float | None:
        return self.speed / _PER_M_S if self.speed != _NO_SPEED else None

    @property
    def heading_deg(self) -> float | None:
        return self.heading / _PER_HEADING_DEGREE if self.heading < _NO_HEADING else None


def _scaled(name: str, value: float, per_unit: int, lowest: float, highest: float) -> int:
    if not lowest <= value <= highest:
        raise InvalidInput(f"a {name} is from {lowest} to {highest}, not {value}")
    return round(value * per_unit)


_WIDTHS = Bsm(7, 32, 16, 31, 32, 16, 8, 8, 16, 3, 13, 15, 8, 12, 12, 8, 16, 15, 10, 12)
_LOWER_BOUNDS = {
    "latitude": -900_000_000,
    "longitude": -1_799_999_999,
    "elevation": -4096,
    "steering_angle": -126,
    "acceleration_forward": -2000,
    "acceleration_sideways": -2000,
    "acceleration_vertical": -127,
    "yaw_rate": -32767,
}
_FLAG_BITS = 3  # whether extensions, Part II and regional data follow the core
_CORE_BYTES = -(-(_FLAG_BITS + sum(_WIDTHS)) // 8)
# The shift, mask and lower bound of each field.
_FIELDS = [
    (
        8 * _CORE_BYTES - _FLAG_BITS - sum(_WIDTHS[: index + 1]),
        (1 << _WIDTHS[index]) - 1,
        _LOWER_BOUNDS.get(name, 0),
    )
    for index, name in enumerate(Bsm._fields)
]
_HEADER = MESSAGE_ID.to_bytes(2) + wsmp.length_field(_CORE_BYTES)
BYTES = len(_HEADER) + _CORE_BYTES


def encode(message: Bsm) -> bytes:
    """A MessageFrame of `BYTES` bytes, without Part II."""
    bits = 0
    for value, (shift, mask, lowest) in zip(message, _FIELDS, strict=True):
        if not 0 <= value - lowest <= mask:
            raise InvalidInput(f"{value} does not fit its field of a basic safety message")
        bits |= value - lowest << shift
    return _HEADER + bits.to_bytes(_CORE_BYTES)


def take_message_frame(reader: Reader) -> tuple[int, bytes]:
    """The id and the body of any J2735 message."""
    return reader.uint(2), reader.raw(wsmp.take_length(reader))


def decode(data: bytes) -> Bsm:
    """Part II, and whatever follows the MessageFrame, are ignored."""
    if len(data) >= BYTES and data.startswith(_HEADER):
        body = data[len(_HEADER) : BYTES]
    else:
        message_id, body = take_message_frame(Reader(data, "the J2735 message"))
        if message_id != MESSAGE_ID:
            raise Malformed(f"J2735 message {message_id} is not a basic safety message")
        if len(body) < _CORE_BYTES:
            raise Malformed("the basic safety message is shorter than its core data")
    bits = int.from_bytes(body[:_CORE_BYTES])
    return Bsm._make([(bits >> shift & mask) + lowest for shift, mask, lowest in _FIELDS])
