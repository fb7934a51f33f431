"""The kernels of an Arm wheel, as CMakeLists.txt builds them, under QEMU.

On an Arm machine the Python tests reach the same code directly.
"""

import platform
import subprocess
import sys
from pathlib import Path

import pytest
from support import cbuild, needs
from support.mldsa import acvp_cases, fields, kat_cases
from support.mlkem import nist_cases

import pqrig

pytestmark = pytest.mark.slow

KEMS = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"]
SIGNERS = ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"]
REFUSED = "refused"


@pytest.fixture(scope="module")
def command(run_directory):
    """It runs calls.c."""
    if platform.machine() != "x86_64":
        pytest.skip("runs natively in tests/schemes")
    qemu = cbuild.qemu_aarch64()
    compiler = needs.tool(cbuild.ARM.compiler, package="gcc-aarch64-linux-gnu")
    cmake = Path(sys.executable).with_name("cmake")
    options = [
        f"-DCMAKE_C_COMPILER={compiler}",
        "-DCMAKE_BUILD_TYPE=MinSizeRel",  # the other tests on Arm have -O3
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    with cbuild.cached("arm-wheel") as folder:
        if not folder.exists():
            cbuild.run(cmake, f"-S{needs.ROOT}", f"-B{folder}", *options)
            cbuild.run(cmake, "--build", folder, "--target", "kernels")
            objects = sorted(folder.glob("CMakeFiles/kernels.dir/**/*.o"))
            main = cbuild.ARM.compile(Path(__file__).with_name("calls.c"))
            cbuild.run(compiler, "-static", main, *objects, "-lm", "-o", folder / "calls")
    return [*qemu, folder / "calls"]


@pytest.fixture
def check(command, name):
    def check(calls):
        """Each call is an operation, its inputs, and its outputs end to end."""
        lines = (" ".join([op, name, *(f"x{x.hex()}" for x in inputs)]) for op, inputs, _ in calls)
        answers = subprocess.check_output(command, input="\n".join(lines), text=True)
        assert answers.splitlines() == [out if out == REFUSED else out.hex() for *_, out in calls]

    return check


def test_the_backend_is_linked_and_found(command):
    """This needs no vectors."""
    seeds = {"ML-KEM-768": bytes(range(64)), "ML-DSA-65": bytes(range(32))}
    for name, seed in seeds.items():
        key = (pqrig.kem if name in KEMS else pqrig.signature)(name, "portable").from_seed(seed)
        answer = subprocess.check_output(command, input=f"keygen {name} x{seed.hex()}", text=True)
        assert bytes.fromhex(answer) == key.public_key.to_bytes() + key.to_bytes()


@pytest.mark.parametrize("name", KEMS)
def test_nist_vectors_of_mlkem(name, check):
    calls = [("keygen", [c["d"] + c["z"]], c["ek"] + c["dk"]) for c in nist_cases("keyGen", name)]
    for case in nist_cases("encapDecap", name, "encapsulation"):
        calls.append(("encaps", [case["ek"], case["m"]], case["k"] + case["c"]))
    for case in nist_cases("encapDecap", name, "decapsulation"):
        calls.append(("decaps", [case["dk"], case["c"]], case["k"]))
    for case in nist_cases("encapDecap", name, "encapsulationKeyCheck"):
        if not case["testPassed"]:
            calls.append(("encaps", [case["ek"], bytes(32)], REFUSED))
    check(calls)


@pytest.mark.parametrize("name", SIGNERS)
def test_nist_vectors_of_mldsa(name, check):
    def with_context(case):
        context, message = fields(case, "ctx", "msg")
        return bytes([0, len(context)]) + context + message

    calls = []
    for case in acvp_cases("ML-DSA-keyGen-FIPS204", name):
        calls.append(("keygen", fields(case, "seed"), b"".join(fields(case, "pk", "sk"))))
    for case in kat_cases(name, "sign"):
        key, randomness, signature = fields(case, "skey", "rnd", "sig")
        calls.append(("sign", [key, with_context(case), randomness], signature))
    for case in kat_cases(name, "verify"):
        key, signature = fields(case, "pkey", "sig")
        verdict = b"" if case["testPassed"] == "True" else REFUSED
        calls.append(("verify", [key, with_context(case), signature], verdict))
    assert len(calls) == 70
    check(calls)
