"""Checks a scenario's options."""

from collections.abc import Mapping, Sequence

from pqrig.errors import InvalidInput


def check_options(
    scenario: object,
    limits: Mapping[str, tuple[float, float]],
    choices: Mapping[str, Sequence[str]],
) -> None:
    for name, (least, most) in limits.items():
        if not least <= (value := getattr(scenario, name)) <= most:
            raise InvalidInput(f"{name} must be from {least:g} to {most:g}, not {value}")
    for name, known in choices.items():
        if (value := getattr(scenario, name)) not in known:
            raise InvalidInput(f"{name} must be {' or '.join(known)}, not {value!r}")
