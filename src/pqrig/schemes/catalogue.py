"""What is known of each algorithm without loading any library, so that all can be listed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from pqrig.schemes.kems import KemSizes
from pqrig.schemes.signatures import MAX_CONTEXT_BYTES, SignatureSizes

Kind = Literal["kem", "signature"]


@dataclass(frozen=True)
class Algorithm:
    """One parameter set. Seeds and randomness depend on the backend, so `sizes` omits them."""

    name: str
    level: int | None  # the NIST security category; None if classical
    standard: str
    backends: tuple[str, ...]  # the candidates, usable here or not, fastest first
    sizes: KemSizes | SignatureSizes
    fixed_length_keys: bool = True
    halves: tuple["Algorithm", ...] = ()  # of a hybrid

    @property
    def kind(self) -> Kind:
        return "kem" if isinstance(self.sizes, KemSizes) else "signature"


def _kem(public: int, private: int, ciphertext: int, secret: int = 32) -> KemSizes:
    return KemSizes(public_key=public, private_key=private, ciphertext=ciphertext, secret=secret)


def _signer(public: int, private: int, signature: int, context: int = 0) -> SignatureSizes:
    return SignatureSizes(
        public_key=public, private_key=private, signature=signature, context=context
    )


def _lattice_kems() -> Iterator[Algorithm]:
    backends = ("avx512", "avx2", "neon", "liboqs", "portable")
    yield Algorithm("ML-KEM-512", 1, "FIPS 203", backends, _kem(800, 1632, 768))
    with_cryptography = (*backends, "cryptography")
    yield Algorithm("ML-KEM-768", 3, "FIPS 203", with_cryptography, _kem(1184, 2400, 1088))
    yield Algorithm("ML-KEM-1024", 5, "FIPS 203", with_cryptography, _kem(1568, 3168, 1568))
    ours = ("avx512", "avx2", "portable")
    yield Algorithm("LightSaber", 1, "round 3", ours, _kem(672, 1568, 736))
    yield Algorithm("Saber", 3, "round 3", ours, _kem(992, 2304, 1088))
    yield Algorithm("FireSaber", 5, "round 3", ours, _kem(1312, 3040, 1472))
    for dimension, level, sizes in (
        (640, 1, _kem(9616, 19888, 9752, 16)),
        (976, 3, _kem(15632, 31296, 15792, 24)),
        (1344, 5, _kem(21520, 43088, 21696, 32)),
    ):
        for generator in ("AES", "SHAKE"):
            name = f"FrodoKEM-{dimension}-{generator}"
            yield Algorithm(name, level, "salted variant", ("liboqs",), sizes)


def _code_kems() -> Iterator[Algorithm]:
    yield Algorithm("BIKE-L1", 1, "round 4", ("liboqs",), _kem(1541, 5223, 1573))
    yield Algorithm("BIKE-L3", 3, "round 4", ("liboqs",), _kem(3083, 10105, 3115))
    yield Algorithm("BIKE-L5", 5, "round 4", ("liboqs",), _kem(5122, 16494, 5154))
    yield Algorithm("HQC-1", 1, "2025 revision", ("liboqs",), _kem(2241, 2321, 4433))
    yield Algorithm("HQC-3", 3, "2025 revision", ("liboqs",), _kem(4514, 4602, 8978))
    yield Algorithm("HQC-5", 5, "2025 revision", ("liboqs",), _kem(7237, 7333, 14421))
    yield Algorithm("HQC-128", 1, "round 4", ("pqclean",), _kem(2249, 2305, 4433, 64))
    yield Algorithm("HQC-192", 3, "round 4", ("pqclean",), _kem(4522, 4586, 8978, 64))
    yield Algorithm("HQC-256", 5, "round 4", ("pqclean",), _kem(7245, 7317, 14421, 64))


def _lattice_signatures() -> Iterator[Algorithm]:
    backends = ("avx512", "avx2", "neon", "liboqs", "portable", "cryptography")
    for name, level, sizes in (
        ("ML-DSA-44", 2, _signer(1312, 2560, 2420, MAX_CONTEXT_BYTES)),
        ("ML-DSA-65", 3, _signer(1952, 4032, 3309, MAX_CONTEXT_BYTES)),
        ("ML-DSA-87", 5, _signer(2592, 4896, 4627, MAX_CONTEXT_BYTES)),
    ):
        yield Algorithm(name, level, "FIPS 204", backends, sizes)
    falcon_backends = ("avx2", "portable", "liboqs", "pqclean")
    for degree, level, padded, longest in (
        (512, 1, _signer(897, 1281, 666), 752),
        (1024, 5, _signer(1793, 2305, 1280), 1462),
    ):
        compressed = replace(padded, signature=longest, signature_is_fixed=False)
        yield Algorithm(f"Falcon-{degree}", level, "round 3", falcon_backends, compressed)
        yield Algorithm(f"Falcon-padded-{degree}", level, "round 3", falcon_backends, padded)


def _hash_signatures() -> Iterator[Algorithm]:
    """FIPS 205, table 2. SPHINCS+ has the same sizes, but signs differently."""
    for pattern, standard, backend, context in (
        ("SLH-DSA-{}", "FIPS 205", "liboqs", MAX_CONTEXT_BYTES),
        ("SPHINCS+-{}-simple", "version 3.1", "pqclean", 0),
    ):
        for bits, level, small, fast in (
            (128, 1, 7856, 17088),
            (192, 3, 16224, 35664),
            (256, 5, 29792, 49856),
        ):
            for function in ("SHA2", "SHAKE"):
                for goal, signature in (("s", small), ("f", fast)):
                    name = pattern.format(f"{function}-{bits}{goal}")
                    sizes = _signer(bits // 4, bits // 2, signature, context)
                    yield Algorithm(name, level, standard, (backend,), sizes)


def _classical() -> Iterator[Algorithm]:
    both, one = ("pynacl", "cryptography"), ("cryptography",)
    yield Algorithm("X25519", None, "RFC 7748", both, _kem(32, 32, 32))
    yield Algorithm("Ed25519", None, "RFC 8032", both, _signer(32, 32, 64))
    yield Algorithm("ECDH-P256", None, "SP 800-56A", one, _kem(65, 32, 65))
    yield Algorithm("ECDSA-P256", None, "FIPS 186-5", one, _signer(65, 32, 64))
    # The longest DER of a two-prime key whose exponent is at most 65537.
    for bits, public, private in ((2048, 270, 1194), (3072, 398, 1770)):
        for padding, make_sizes in (("OAEP", _kem), ("PSS", _signer)):
            name, sizes = f"RSA-{bits}-{padding}", make_sizes(public, private, bits // 8)
            yield Algorithm(name, None, "RFC 8017", one, sizes, fixed_length_keys=False)


ALGORITHMS = (
    *_lattice_kems(),
    *_code_kems(),
    *_lattice_signatures(),
    *_hash_signatures(),
    *_classical(),
)
