"""Whom a server lets in, and what it stores about them. Nothing is stored before it is proven."""

from dataclasses import dataclass, field

from pqrig.protocols.endpoint import SECOND_NS, ProtocolError, Reason
from pqrig.protocols.nbiot.database import Database, Enrolment, Ticket
from pqrig.protocols.nbiot.hello import Hello, is_bound
from pqrig.protocols.nbiot.proofs import (
    Chains,
    Proven,
    Verifier,
    chains_from_bytes,
    chains_to_bytes,
)
from pqrig.protocols.nbiot.settings import TICKET_S, Authentication, Settings


@dataclass(frozen=True, kw_only=True)
class Admitted:
    """A hello that may be answered. With a `psk`, it has proved itself authentic and fresh."""

    hello: Hello
    data: bytes
    ticket_until_s: int
    handle: bytes | None = None
    psk: bytes = field(default=b"", repr=False)
    held: Chains = ()


@dataclass(frozen=True)
class Admission:
    settings: Settings
    database: Database
    verifier: Verifier

    def admit(self, data: bytes, now_ns: int) -> Admitted:
        hello = Hello.read(self.settings, data)
        if hello.ticket_id:
            return self._admit_ticket(hello, data, now_ns)
        until_s = now_ns // SECOND_NS + TICKET_S
        if not hello.handle:
            return Admitted(hello=hello, data=data, ticket_until_s=until_s)
        device, psk = self._enrolled(hello.handle), b""
        held: Chains = ()
        if self.settings.authentication is Authentication.PSK:
            if not is_bound(data, psk := device.psk):
                raise ProtocolError(Reason.UNTRUSTED, f"a hello lacks the key of {device.name}")
            self._raise_counter(device, hello.counter)
        elif hello.counter <= device.counter:
            raise _replayed(device)
        else:
            held = self.verifier.usable(chains_from_bytes(device.chains))
        return Admitted(
            hello=hello, data=data, ticket_until_s=until_s, handle=device.handle, psk=psk, held=held
        )

    def confirm(
        self, admitted: Admitted, proven: Proven | None, secret: bytes, now_ns: int
    ) -> str | None:
        """The device has finished. Store its counter and next ticket, and give its name."""
        if proven:
            device = self._enrolled(admitted.hello.handle)
            if proven.name != device.name:
                complaint = (
                    f"the certificate of {proven.name} came with the handle of {device.name}"
                )
                raise ProtocolError(Reason.UNTRUSTED, complaint)
            chains = None if proven.chains == admitted.held else chains_to_bytes(proven.chains)
            self._raise_counter(device, admitted.hello.counter, chains)
        name = self.name_of(admitted.handle, now_ns)
        ticket = Ticket(secret, self.settings.codes, admitted.ticket_until_s, admitted.handle)
        self.database.store_ticket(ticket, now_ns // SECOND_NS)
        return name

    def name_of(self, handle: bytes | None, now_ns: int) -> str | None:
        """Of a device that has proved itself, unless it has lost its standing since."""
        if handle is None:
            return None
        device = self._enrolled(handle)
        if self.settings.authentication is Authentication.CERTIFICATE:
            self.verifier.recall(chains_from_bytes(device.chains), now_ns)
        return device.name

    def _admit_ticket(self, hello: Hello, data: bytes, now_ns: int) -> Admitted:
        ticket = self.database.ticket(hello.ticket_id)
        if (
            ticket is None
            or ticket.codes != self.settings.codes
            or ticket.until_s < now_ns // SECOND_NS
            or not is_bound(data, ticket.secret)
            or not self.database.spend_ticket(hello.ticket_id)
        ):
            raise ProtocolError(Reason.STALE, "a ticket is unknown, spent or too old")
        self.name_of(ticket.handle, now_ns)
        return Admitted(
            hello=hello,
            data=data,
            ticket_until_s=ticket.until_s,
            handle=ticket.handle,
            psk=ticket.secret,
        )

    def _enrolled(self, handle: bytes) -> Enrolment:
        if (device := self.database.device(handle)) is None:
            raise ProtocolError(Reason.UNTRUSTED, f"no device has the handle {handle.hex()}")
        if device.is_revoked:
            raise ProtocolError(Reason.REVOKED, f"the device {device.name} is revoked")
        return device

    def _raise_counter(self, device: Enrolment, counter: int, chains: bytes | None = None) -> None:
        if not self.database.raise_counter(device.handle, counter, chains):
            raise _replayed(device)


def _replayed(device: Enrolment) -> ProtocolError:
    return ProtocolError(Reason.REPLAYED, f"the counter of {device.name} has not risen")
