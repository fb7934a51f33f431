"""Schemes and measurements on the virtual board."""

import pytest
from support.conformance import KemConformance, SignatureConformance
from support.faulty_board import FaultyBoard, overwrite

import pqrig
from pqrig.schemes import binding

KEMS = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024", "LightSaber", "Saber", "FireSaber"]
SIGNERS = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"]
FALCONS = ["Falcon-512", "Falcon-1024", "Falcon-padded-512", "Falcon-padded-1024"]
PROFILES = ["fast", "small"]


@pytest.fixture(scope="module")
def board():
    with pqrig.open_board("virtual") as opened:
        yield opened


@pytest.fixture(scope="module", params=PROFILES)
def profile(request):
    return request.param


class TestKems(KemConformance):
    @pytest.fixture(scope="class", params=KEMS)
    @staticmethod
    def scheme(request, board, profile):
        return board.kem(request.param, profile=profile)


class TestSignatures(SignatureConformance):
    @pytest.fixture(scope="class", params=SIGNERS)
    @staticmethod
    def scheme(request, board, profile):
        return board.signature(request.param, profile=profile)


@pytest.mark.parametrize("name", FALCONS)
def test_falcon_verifies_and_does_no_more(board, name):
    private = pqrig.signature(name).generate()
    signature = private.sign(b"message")
    scheme = board.signature(name)
    public = scheme.load_public_key(private.public_key.to_bytes())
    public.verify(signature, b"message")
    for changed, message in [(signature, b"massage"), (b"\0" + signature[1:], b"message")]:
        with pytest.raises(pqrig.InvalidSignature):
            public.verify(changed, message)
    for ask in (
        scheme.generate,
        lambda: scheme.load_private_key(private.to_bytes()),
        lambda: board.measure(name, "sign"),
    ):
        with pytest.raises(pqrig.Unsupported, match="only verify: make keys and sign on the host"):
            ask()


def test_the_virtual_board_cannot_pass_for_a_microcontroller(board):
    info = board.info
    assert (info.target, info.origin, info.clock_hz) == ("virtual", "emulated", None)
    assert info.static_bytes == 0  # as common/scheme.h demands of the kernels
    assert "not a microcontroller" in info.chip
    assert list(info.metrics) == ["time", "stack", "work_area", "static", "ram"]
    assert {name: getattr(info, name) for name in binding.build()} == binding.build()
    assert list(info.algorithms) == [*KEMS, *SIGNERS, *FALCONS, "X25519", "Ed25519"]


def test_everything_listed_can_be_measured(board):
    for entry in board.info.implementations:
        for operation in entry.operations:
            result = board.measure(entry.name, operation, profile=entry.profile)
            assert (result.status, result.subject) == ("ok", entry.name)
            values = result.metrics
            assert values.keys() == board.info.metrics.keys()
            assert values["time"] > 0 < values["stack"]
            assert 0 < values["work_area"] < entry.work_bytes + 4
            assert values["ram"] == values["stack"] + values["work_area"] + values["static"]


def test_a_seed_gives_the_same_key_as_on_the_host(board):
    ours, hosts = (s.from_seed(bytes(64)) for s in (board.kem(KEMS[0]), pqrig.kem(KEMS[0])))
    assert (ours, ours.public_key) == (hosts, hosts.public_key)


def test_the_profile_is_chosen_per_request(board):
    fast, small = (board.measure("ML-DSA-44", "sign", profile=each) for each in PROFILES)
    assert small.metrics["work_area"] < fast.metrics["work_area"] / 2


def test_inputs_are_fresh_unless_seeded(tmp_path):
    requests = []
    with FaultyBoard(tmp_path) as rig, pqrig.open_board(rig.path) as board:
        rig.always("request", lambda rig, frame: requests.append(frame.body) or frame.encode())
        for seed in (b"a", b"a", b"b", None, None):
            board.measure("ML-DSA-44", "sign", seed=seed)
    assert requests[0] == requests[1]
    assert len(set(requests)) == 4


def test_the_longest_message_fits_the_largest_request(board):
    limit = board.info.max_message_bytes
    private = board.signature("ML-DSA-87").generate()
    signature = private.sign(bytes(limit), bytes(255))
    private.public_key.verify(signature, bytes(limit), bytes(255))
    with pytest.raises(pqrig.InvalidInput, match=f"0 to {limit} bytes, not {limit + 1}"):
        private.sign(bytes(limit + 1))
    with pytest.raises(pqrig.InvalidInput, match="takes messages of"):
        board.measure("ML-DSA-44", "sign", message_bytes=1 << 40)


def test_what_does_not_fit_the_work_area_is_refused(tmp_path):
    with FaultyBoard(tmp_path, work_bytes=16384) as rig, pqrig.open_board(rig.path) as board:
        with pytest.raises(pqrig.Unsupported, match=r"has 16384; try profile small"):
            board.signature("ML-DSA-87")
        assert board.measure("ML-DSA-87", "keygen", profile="small").status == "ok"


def test_names_ignore_case_and_mistakes_are_explained(board):
    assert board.kem("ml-kem-512", profile="Small").name == "ML-KEM-512"
    for ask, message in [
        (lambda: board.kem("Kyber512"), "ML-KEM-512"),
        (lambda: board.kem("ML-DSA-44"), "signature"),
        (lambda: board.kem("ECDH-P256"), "virtual has no ECDH-P256; it has ML-KEM-512"),
        (lambda: board.kem("HQC-128"), "virtual has no HQC"),
        (lambda: board.kem("Saber", profile="tiny"), "it has fast, small"),
        (lambda: board.kem("Saber", backend="avx2"), "it has portable"),
        (lambda: board.measure("Saber", "sign"), "only keygen, encaps, decaps"),
    ]:
        with pytest.raises(pqrig.Error, match=message):
            ask()


def test_other_kernels_are_a_caution(tmp_path):
    ours = binding.build()["source_hash"].encode()
    with FaultyBoard(tmp_path) as rig:
        rig.always("description", lambda r, f: overwrite(f.body.index(ours), b"other")(r, f))
        with pytest.warns(pqrig.Caution, match="runs other kernels"):
            pqrig.open_board(rig.path).close()


def test_entropy_comes_from_the_board(board):
    assert len({board.entropy(), board.entropy()}) == 2
    assert len(board.entropy()) == 32


def test_a_closed_board_says_so():
    with pqrig.open_board("Virtual") as board:
        kem = board.kem("ML-KEM-512")
    board.close()
    with pytest.raises(pqrig.BoardError, match="closed"):
        kem.generate()
