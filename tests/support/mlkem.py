"""NIST's ML-KEM vectors, and damaged keys."""

import json

from support import needs


def nist_cases(file, name, function=None):
    groups = json.loads(needs.data(f"vectors/ML-KEM-{file}-FIPS203.json").read_text())["testGroups"]
    (group,) = (g for g in groups if (g["parameterSet"], g.get("function")) == (name, function))
    assert group["tests"]
    fields = {"d", "z", "ek", "dk", "m", "c", "k"}
    return [
        {key: bytes.fromhex(value) if key in fields else value for key, value in case.items()}
        for case in group["tests"]
    ]


def with_coefficient(key, index, value):
    """The key with one of its 12-bit fields replaced."""
    number = int.from_bytes(key, "little") & ~(0xFFF << 12 * index) | value << 12 * index
    return number.to_bytes(len(key), "little")


def with_flipped_bit(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")
