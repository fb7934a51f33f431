"""What a handshake leaves: keys for records, and the secret of one resumption."""

from functools import cached_property

from pqrig.errors import InvalidInput
from pqrig.protocols.endpoint import Peer, ProtocolError, Reason
from pqrig.protocols.nbiot.datagrams import CONNECTION_BYTES, HEAD_BYTES, Kind
from pqrig.protocols.nbiot.events import Datagram
from pqrig.protocols.nbiot.settings import DOMAIN
from pqrig.protocols.records import TAG_BYTES, Aead
from pqrig.protocols.replay import ReplayWindow
from pqrig.schemes.base import BytesLike, as_bytes

OVERHEAD_BYTES = HEAD_BYTES + TAG_BYTES
ID_FIELD = slice(1, 1 + CONNECTION_BYTES)
_SEQUENCE_BYTES = HEAD_BYTES - ID_FIELD.stop


class Session:
    """A record's header names the session, so a device may wake up behind another address."""

    def __init__(self, secret: bytes, transcript: bytes, *, is_device: bool) -> None:
        self._secret, self._transcript = secret, transcript
        self._directions = (b"uplink", b"downlink") if is_device else (b"downlink", b"uplink")
        self._sent = 0
        self._window = ReplayWindow()
        self.id = self._derive(b"session id")[:CONNECTION_BYTES]
        self.newest = -1  # of the records opened

    @property
    def resumption_secret(self) -> bytes:
        return self._derive(b"resumption")

    def seal(self, kind: Kind, data: BytesLike, datagram_bytes: int, peer: Peer) -> Datagram:
        data, room = as_bytes(data, "the data"), datagram_bytes - OVERHEAD_BYTES
        if len(data) > room:
            raise InvalidInput(
                f"a datagram of {datagram_bytes} bytes holds {room} of data, not {len(data)}"
            )
        if self._sent >> 8 * _SEQUENCE_BYTES:
            raise ProtocolError(Reason.KEY_LIMIT, "the session has used all its record numbers")
        sequence, self._sent = self._sent, self._sent + 1
        head = bytes([kind]) + self.id + sequence.to_bytes(_SEQUENCE_BYTES)
        fields = {"datagram_headers": HEAD_BYTES, "data": len(data), "macs": TAG_BYTES}
        return Datagram(bytes(self._sending.seal(sequence, head, data)), peer, fields)

    def open(self, record: bytes) -> bytes:
        sequence = int.from_bytes(record[ID_FIELD.stop : HEAD_BYTES])
        self._window.check(sequence)
        data = self._receiving.open(sequence, record[:HEAD_BYTES], record[HEAD_BYTES:])
        self._window.accept(sequence)
        self.newest = max(self.newest, sequence)
        return data

    @cached_property
    def _sending(self) -> Aead:
        return Aead(DOMAIN, self._derive(self._directions[0]))

    @cached_property
    def _receiving(self) -> Aead:
        return Aead(DOMAIN, self._derive(self._directions[1]))

    def _derive(self, label: bytes) -> bytes:
        return DOMAIN.expand(self._secret, label, self._transcript)
