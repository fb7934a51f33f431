"""Keys, ciphertexts and signatures as Python takes them; PEM, certificates and key files."""

import base64
import functools
from dataclasses import replace
from pathlib import Path

from support.channel import NOW_S, certify, person

import pqrig
from fuzz.rounds import ACCEPTED, outcome, saved
from pqrig.identities import armour, files
from pqrig.protocols.certificates import Certificate, RevocationList, Role
from pqrig.protocols.endpoint import SECOND_NS
from pqrig.protocols.trust import Trust

# The slow ones get few inputs.
KEMS = {"ML-KEM-512": 40, "LightSaber": 20, "X25519": 20, "X25519+ML-KEM-768": 20}
SIGNERS = {
    "ML-DSA-44": 30,
    "Falcon-512": 10,
    "Ed25519": 20,
    "ECDSA-P256": 20,
    "Ed25519+ML-DSA-44": 15,
    "RSA-2048": 0.2,
}
STORED = Path(__file__).parents[2] / "identities" / "format1"


@functools.cache
def _kem(name):
    scheme = pqrig.kem(name)
    private = scheme.from_seed(bytes(range(scheme.sizes.seed)))
    randomness = bytes(scheme.sizes.randomness) if scheme.sizes.randomness else None
    return private, private.public_key.encapsulate(randomness=randomness).ciphertext


@functools.cache
def _signer(name):
    private = person("signer", name).key
    size = private.scheme.sizes.randomness
    return private, private.sign(b"message", randomness=bytes(size) if size else None)


@functools.cache
def _pems(private):
    forms = ("seed", "expanded", "both") if private.scheme.name.startswith("ML-") else (None,)
    try:
        return [private.public_key.to_pem(), *(private.to_pem(form=form) for form in forms)]
    except pqrig.Unsupported:
        return []


def _use(key):
    """What was loaded must work, or be refused in the same way."""
    key.to_bytes()
    if hasattr(key, "encapsulate"):
        key.encapsulate()
    elif hasattr(key, "verify"):
        outcome(key.verify, _signer(key.scheme.name)[1], b"message")
    else:
        key.public_key.to_bytes()


def keys(mutator, folder):
    name = mutator.among(KEMS | SIGNERS)
    private, output = _kem(name) if name in KEMS else _signer(name)
    scheme, public = private.scheme, private.public_key
    data = mutator.binary(public.to_bytes())
    yield "public key", outcome(lambda: _use(scheme.load_public_key(data)))
    data = mutator.binary(private.to_bytes())
    yield "private key", outcome(lambda: _use(scheme.load_private_key(data)))
    data = mutator.binary(output)
    if name in KEMS:
        yield "ciphertext", outcome(private.decapsulate, data)
    else:
        result = outcome(public.verify, data, b"message")
        assert (result == ACCEPTED) == (data == output)
        yield "signature", result
    for pem in _pems(private):
        if mutator.one_in(4):
            data = mutator.text(pem)
        else:
            first, *lines, last = pem.splitlines(keepends=True)
            der = mutator.binary(base64.b64decode(b"".join(lines)))
            data = first + base64.encodebytes(der) + last
        yield "PEM", outcome(lambda text: _use(pqrig.load_pem(text)), data)


@functools.cache
def _authority(signature):
    root, issuer = person("root", signature), person("an issuer's long name", signature)
    anchor = certify(root, root, Role.AUTHORITY)
    chain = certify(issuer, person("leaf", signature)), certify(root, issuer, Role.AUTHORITY)
    revocations = RevocationList.issue(root.key, [7, 9], issued_s=NOW_S)
    return Trust([anchor, revocations]), chain, (issuer.key, root.key), revocations.to_bytes()


@functools.cache
def _stored():
    return [(path.read_bytes(), armour.read(path)) for path in sorted(STORED.iterdir())]


def certificates(mutator, folder):
    signature = mutator.choice(("Ed25519", "ML-DSA-44", "Ed25519+ML-DSA-44"))
    trust, chain, issuers, revocations = _authority(signature)

    def accept(data, depth, is_signed_again):
        changed = Certificate.from_bytes(data)
        assert changed.to_bytes() == data
        if is_signed_again:
            changed = replace(changed, signature=issuers[depth].sign(changed._signed_bytes()))
        given = (chain[0], changed) if depth else (changed, chain[1])
        trust.accept_chain(given, Role.PEER, NOW_S * SECOND_NS)
        assert is_signed_again or given == chain

    for depth, certificate in enumerate(chain):
        data = mutator.binary(certificate.to_bytes())
        yield "chain", outcome(accept, data, depth, mutator.one_in(3))
    data = mutator.binary(revocations)
    result = outcome(RevocationList.from_bytes, data)
    assert (result == ACCEPTED) == (data == revocations)
    yield "revocation list", result

    text, blocks = mutator.choice(_stored())
    if mutator.one_in(3):
        text = mutator.text(text)
    else:  # under a true checksum
        kind, body = mutator.choice(blocks)
        text = armour.encode(kind, mutator.binary(body), "").encode()
    path = saved(folder / "changed", text)
    yield "key file", outcome(mutator.choice((files.read, pqrig.load_trust)), path)
