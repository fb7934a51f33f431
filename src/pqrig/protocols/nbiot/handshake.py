"""The cryptography of one handshake at each end. It knows no datagram, timer or storage."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pqrig.errors import InvalidCiphertext, InvalidInput, InvalidKey
from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.protocols.nbiot.datagrams import Message
from pqrig.protocols.nbiot.events import Flow
from pqrig.protocols.nbiot.hello import COUNTER_BYTES, NONCE_BYTES, Hello
from pqrig.protocols.nbiot.proofs import HINT_BYTES, Chains, Proven, Prover, Verifier, hint_of
from pqrig.protocols.nbiot.session import Session
from pqrig.protocols.nbiot.settings import DOMAIN, Authentication, Settings
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.records import Aead
from pqrig.protocols.schedule import HASH_BYTES, Transcript, check_mac, extract, mac
from pqrig.schemes.kems import KemPrivateKey
from pqrig.wire import Reader

_DEVICE, _SERVER = b"device", b"server"
COUNTER_TIME_SHIFT = 32  # a server's counter starts with the date in seconds


class Damaged(ProtocolError):
    """A flight failed before any of it was authenticated, so another copy of it may pass."""


class _Keys:
    """The key schedule, from the moment at which both ends have the shared secrets."""

    def __init__(self, psk: bytes, secrets: list[bytes], hello: bytes, clear_reply: bytes) -> None:
        self.transcript = Transcript(DOMAIN)
        self.transcript.add(hello)
        self._context = self.transcript.add(clear_reply)
        self._secret = extract(psk or bytes(HASH_BYTES), b"".join(secrets))
        self._digest = b""

    def seal(self, sender: bytes, message: Message, plaintext: Message) -> Message:
        """End the plaintext with its sender's Finished, and append it to the message."""
        finished = mac(self._key(sender, b"finished"), self.transcript.add(sender))
        self._digest = self.transcript.add(finished)
        sealed = self._aead(sender).seal(0, b"", plaintext.add("macs", finished).data)
        return message.add_sealed(plaintext, bytes(sealed))

    def open(self, sender: bytes, sealed: bytes) -> Reader:
        whose = f"the {sender.decode()}'s message"
        try:
            return Reader(self._aead(sender).open(0, b"", sealed), whose)
        except ProtocolError:
            complaint = f"{whose} does not decrypt: it or a key share was changed on the way"
            raise Damaged(Reason.BAD_TAG, complaint) from None

    def check_finished(self, sender: bytes, reader: Reader) -> None:
        finished = reader.raw(HASH_BYTES)
        reader.finish()
        key, complaint = (
            self._key(sender, b"finished"),
            f"the {sender.decode()}'s Finished is wrong",
        )
        check_mac(key, self.transcript.add(sender), finished, complaint)
        self._digest = self.transcript.add(finished)

    def ack(self) -> bytes:
        return bytes(self._aead(_SERVER).seal(1, self._digest, b""))[len(self._digest) :]

    def session(self, *, is_device: bool) -> Session:
        return Session(DOMAIN.expand(self._secret, b"session"), self._digest, is_device=is_device)

    def _aead(self, sender: bytes) -> Aead:
        return Aead(DOMAIN, self._key(sender, b"handshake"))

    def _key(self, sender: bytes, purpose: bytes) -> bytes:
        return DOMAIN.expand(self._secret, b"%b %b" % (sender, purpose), self._context)


@dataclass(frozen=True)
class Concluded:
    """What a device has once it accepts a reply. A resumption has no `server` and no `counter`."""

    server: Proven | None
    counter: int
    finish: Message
    ack: bytes = field(repr=False)  # what the server will answer
    session: Session


@dataclass(frozen=True, kw_only=True)
class Offer:
    """A device's side, from its hello to the reply."""

    settings: Settings
    hello: Message
    is_resumption: bool
    psk: bytes = field(repr=False)
    private_keys: tuple[KemPrivateKey, ...]
    held: Chains

    def conclude(
        self,
        reply: bytes,
        verifier: Verifier,
        prover: Prover | None,
        date_ns: Callable[[int], int],
        randomness: Randomness,
    ) -> Concluded:
        """`date_ns` gives the date by which to judge certificates, from the server's in seconds."""
        reader = Reader(reply, "the server's reply")
        try:
            counter = 0 if self.is_resumption else reader.uint(COUNTER_BYTES)
            reader.raw(NONCE_BYTES)
            shares = [reader.raw(key.scheme.sizes.ciphertext) for key in self.private_keys]
            secrets = [k.decapsulate(c) for k, c in zip(self.private_keys, shares, strict=True)]
        except InvalidInput as error:
            raise Damaged(Reason.MALFORMED, str(error)) from None
        keys = _Keys(self.psk, secrets, self.hello.data, reply[: len(reply) - reader.remaining])
        reader = keys.open(_SERVER, reader.rest())
        server, hint, plaintext = None, b"", Message()
        if not self.is_resumption:
            keys.transcript.add(hint := reader.raw(HINT_BYTES) if prover else b"")
            date = date_ns(counter >> COUNTER_TIME_SHIFT)
            server = verifier.read(reader, self.held, keys.transcript, date)
        keys.check_finished(_SERVER, reader)
        if prover and server:
            prover.write(plaintext, hint, keys.transcript, randomness)
        finish = keys.seal(_DEVICE, Message(), plaintext)
        return Concluded(server, counter, finish, keys.ack(), keys.session(is_device=True))


class Answer:
    """A server's side, from its reply to the device's Finished.

    `held` is what the server holds of this device's certificates.
    """

    def __init__(
        self,
        settings: Settings,
        hello: Hello,
        hello_bytes: bytes,
        *,
        psk: bytes,
        counter: int,
        prover: Prover,
        held: Chains,
        randomness: Randomness,
    ) -> None:
        self.reply, self.flow, plaintext = Message(), Flow.RESUMED, Message()
        is_signed = not hello.ticket_id
        self._wants_proof = is_signed and settings.authentication is Authentication.CERTIFICATE
        self._held = held
        if is_signed:
            self.reply.add("counters", counter.to_bytes(COUNTER_BYTES))
        self.reply.add("nonces", randomness.take(NONCE_BYTES))
        secrets = []
        for name, share in zip(settings.suite.kems, hello.shares, strict=False):
            try:
                sent = randomness.encapsulate(settings.kems(name).load_public_key(share))
            except (InvalidKey, InvalidCiphertext) as error:
                raise ProtocolError(Reason.MALFORMED, str(error)) from None
            secrets.append(sent.secret)
            self.reply.add("key_shares", sent.ciphertext)
        self._keys = keys = _Keys(psk, secrets, hello_bytes, self.reply.data)
        if is_signed:
            plaintext.add("framing", hint_of(held) if self._wants_proof else b"")
            keys.transcript.add(plaintext.data)
            self.flow = prover.write(plaintext, hello.hint, keys.transcript, randomness)
        keys.seal(_SERVER, self.reply, plaintext)

    def conclude(
        self, finish: bytes, verifier: Verifier, now_ns: int
    ) -> tuple[Proven | None, Message, Session]:
        """Who signed, the acknowledgement and the session. Only `Damaged` allows another try."""
        keys, device = self._keys, None
        reader = keys.open(_DEVICE, finish)
        if self._wants_proof:
            device = verifier.read(reader, self._held, keys.transcript, now_ns)
        keys.check_finished(_DEVICE, reader)
        return device, Message().add("macs", keys.ack()), keys.session(is_device=False)
