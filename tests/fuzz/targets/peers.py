"""A peer that holds true keys and sends changed messages, and what an endpoint makes of them."""

from contextlib import contextmanager

from fuzz.rounds import ACCEPTED
from pqrig.protocols.endpoint import Dropped, Failed


@contextmanager
def changing(owner, name, position, mutator, odds):
    """One call in `odds` has this argument changed, before it is sealed, signed or hashed.

    It gives the list of the changed arguments.
    """
    original, changed = getattr(owner, name), []

    def call(*arguments, **options):
        arguments = list(arguments)
        if mutator.one_in(odds):
            arguments[position] = mutator.binary(arguments[position])
            changed.append(arguments[position])
        return original(*arguments, **options)

    setattr(owner, name, call)
    try:
        yield changed
    finally:
        setattr(owner, name, original)


def verdict(output):
    """The reason of the first refusal. Input that draws none counts as accepted."""
    for item in output:
        if isinstance(item, Dropped | Failed):
            return (item.reason if isinstance(item, Dropped) else item.error.reason).name.lower()
    return ACCEPTED
