"""How either end proves who it is: a chain and a signature in each of the suite's schemes."""

import hashlib
from dataclasses import dataclass

from pqrig.errors import InvalidInput, InvalidSignature
from pqrig.protocols.certificates import Certificate, Role, read_chain, write_chain
from pqrig.protocols.endpoint import ProtocolError, Reason
from pqrig.protocols.identity import Identity, PublicIdentity
from pqrig.protocols.nbiot.datagrams import Message
from pqrig.protocols.nbiot.events import Flow
from pqrig.protocols.nbiot.settings import DOMAIN, Suite
from pqrig.protocols.randomness import Randomness
from pqrig.protocols.schedule import Transcript
from pqrig.protocols.trust import Trust
from pqrig.wire import Malformed, Reader, Writer

Chains = tuple[tuple[Certificate, ...], ...]
Credentials = tuple[Identity, ...]

HINT_BYTES = 8
NO_HINT = bytes(HINT_BYTES)
_HALF = HINT_BYTES // 2
_FLOWS = (Flow.FULL, Flow.INTERMEDIATE, Flow.CACHED)  # by their code on the wire


def chains_to_bytes(chains: Chains) -> bytes:
    writer = Writer()
    for chain in chains:
        write_chain(writer, chain)
    return writer.finish()


def chains_from_bytes(data: bytes) -> Chains:
    reader, chains = Reader(data, "the stored chains"), []
    while reader.remaining:
        chains.append(read_chain(reader))
    if not all(chains):
        raise Malformed("a stored chain is empty")
    return tuple(chains)


def hint_of(chains: Chains, flow: Flow = Flow.CACHED) -> bytes:
    """Tells the other end what it need not send: its intermediates, then its whole chains."""
    if not chains or flow is Flow.FULL:
        return NO_HINT
    issuers = tuple(chain[1:] for chain in chains)
    first = _name(issuers) if any(issuers) else NO_HINT[:_HALF]
    return first + (NO_HINT[_HALF:] if flow is Flow.INTERMEDIATE else _name(chains))


def _name(chains: Chains) -> bytes:
    return hashlib.sha256(chains_to_bytes(chains)).digest()[:_HALF]


class Prover:
    def __init__(self, suite: Suite, credentials: Credentials, role: Role) -> None:
        by_scheme = {identity.key.scheme.name: identity for identity in credentials}
        for scheme in suite.signatures:
            own = by_scheme.get(scheme)
            if own is None or not own.chain or own.chain[0].role is not role:
                raise InvalidInput(
                    f"the suite {suite.name} needs an {scheme} key with a certificate for the"
                    f" role {role.name.lower()}"
                )
        self.credentials = tuple(by_scheme[scheme] for scheme in suite.signatures)
        self._chains = tuple(identity.chain for identity in self.credentials)
        self._hint, self._role = hint_of(self._chains), role

    def check_current(self, trust: Trust, now_ns: int) -> None:
        for own in self.credentials:
            trust.check_current(PublicIdentity(own.name, own.public.key, own.chain), now_ns)

    def write(
        self, message: Message, hint: bytes, transcript: Transcript, randomness: Randomness
    ) -> Flow:
        flow, sent = Flow.FULL, self._chains
        if hint[_HALF:] == self._hint[_HALF:]:
            flow, sent = Flow.CACHED, ()
        elif hint[:_HALF] == self._hint[:_HALF] != NO_HINT[:_HALF]:
            flow, sent = Flow.INTERMEDIATE, tuple(chain[:1] for chain in sent)
        message.add("framing", bytes([_FLOWS.index(flow)]))
        message.add("certificates", chains_to_bytes(sent))
        signed = _to_sign(self._role, flow, self._chains, transcript)
        signatures = b"".join(randomness.sign(own.key, signed) for own in self.credentials)
        message.add("signatures", signatures)
        transcript.add(signatures)
        return flow


@dataclass(frozen=True)
class Proven:
    name: str
    chains: Chains
    flow: Flow


@dataclass(frozen=True)
class Verifier:
    """`held` is always chains that this end verified before, and kept in its own storage."""

    suite: Suite
    trust: Trust
    role: Role

    def usable(self, held: Chains) -> Chains:
        """Nothing, if these are another suite's."""
        schemes = tuple(chain[0].algorithm for chain in held)
        return held if schemes == self.suite.signatures else ()

    def recall(self, held: Chains, date_ns: int) -> str:
        """Whose chains these are, if they are still trusted, in date and not revoked."""
        return self._accept(held, held, date_ns)[0].name

    def read(self, reader: Reader, held: Chains, transcript: Transcript, date_ns: int) -> Proven:
        if (code := reader.uint(1)) >= (len(_FLOWS) if held else 1):
            raise Malformed("the peer leaves out certificates that this end does not hold")
        flow, chains = _FLOWS[code], held
        if flow is not Flow.CACHED:
            chains = tuple(read_chain(reader) for _ in self.suite.signatures)
        if flow is Flow.INTERMEDIATE:
            chains = tuple(new + old[1:] for new, old in zip(chains, held, strict=True))
        peers = self._accept(chains, () if flow is Flow.FULL else held, date_ns)
        signed = _to_sign(self.role, flow, chains, transcript)
        signatures = [reader.raw(peer.key.scheme.sizes.signature) for peer in peers]
        for peer, signature in zip(peers, signatures, strict=True):
            try:
                peer.key.verify(signature, signed)
            except InvalidSignature:
                complaint = f"the {peer.key.scheme.name} signature of {peer.name} is wrong"
                raise ProtocolError(Reason.BAD_SIGNATURE, complaint) from None
        transcript.add(b"".join(signatures))
        return Proven(peers[0].name, chains, flow)

    def _accept(self, chains: Chains, held: Chains, date_ns: int) -> list[PublicIdentity]:
        if len(chains) != len(self.suite.signatures):
            raise ProtocolError(Reason.UNTRUSTED, f"no chains are held for {self.suite.name}")
        verified = [certificate for chain in held for certificate in chain]
        peers = []
        for scheme, chain in zip(self.suite.signatures, chains, strict=True):
            _check_scheme(chain, scheme)
            peer = self.trust.accept_chain(chain, self.role, date_ns, verified=verified)
            _check_scheme(peer.chain, scheme)
            if peer.chain[: len(chain)] != chain:  # or it would be held as if it were verified
                complaint = f"the {scheme} chain has a certificate that no authority vouches for"
                raise ProtocolError(Reason.UNTRUSTED, complaint)
            peers.append(peer)
        if len(names := dict.fromkeys(peer.name for peer in peers)) > 1:
            complaint = f"the two chains name different subjects: {' and '.join(names)}"
            raise ProtocolError(Reason.UNTRUSTED, complaint)
        return peers


def _check_scheme(chain: tuple[Certificate, ...], scheme: str) -> None:
    """A chain is as weak as its weakest key, so each half of a hybrid must stand alone."""
    for certificate in chain:
        if certificate.algorithm != scheme:
            complaint = f"the {scheme} chain rests on a key of {certificate.algorithm}"
            raise ProtocolError(Reason.UNTRUSTED, complaint)


def _to_sign(role: Role, flow: Flow, chains: Chains, transcript: Transcript) -> bytes:
    """It covers the suite, which is in the hello, and every certificate, sent or not."""
    digest = transcript.add(bytes([_FLOWS.index(flow)]) + chains_to_bytes(chains))
    return DOMAIN.labelled(role.name.lower().encode(), digest)
