"""The loop of every Python target.

A target is a generator of one round: a file, or a conversation with several changed messages. It
takes a `Mutator` and a scratch folder, and yields a route and an outcome for each input. Whatever
it raises is a finding, and so is a warning other than a `Caution`.
"""

import itertools
import signal
import warnings
from collections import Counter
from contextlib import contextmanager

import pqrig
from fuzz.mutations import Mutator

ACCEPTED = "accepted"
HANG_CPU_S = 20
_PARSED = (ACCEPTED, "answered without a job", "wrong signature", "bad_signature", "bad_tag")


class Hang(BaseException):
    """Not an `Exception`, so that no parser can take it for bad input."""


def outcome(parse, *arguments, **options):
    try:
        parse(*arguments, **options)
    except pqrig.Error as error:
        return type(error).__name__
    return ACCEPTED


def share_parsed(tally):
    """Of the inputs that were accepted, or that only a signature or a tag refused."""
    return sum(count for name, count in tally.items() if name.endswith(_PARSED)) / tally.total()


def saved(path, data):
    path.unlink(missing_ok=True)  # truncating would make ext4 write the file out
    path.write_bytes(data)
    return path


def run(target, folder, *, seed, inputs, first=0, hang_s=HANG_CPU_S):
    """How many inputs had each outcome. A round depends only on the seed and its number."""
    tally, done = Counter(), 0
    with _watchdog(), warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", pqrig.Caution)
        for number in itertools.count(first):
            if done >= inputs:
                return tally
            mutator = Mutator(seed << 40 | number)
            signal.setitimer(signal.ITIMER_VIRTUAL, hang_s)
            try:
                for route, result in target(mutator, folder):
                    tally[f"{route}: {result}"] += 1
                    done += 1
            except BaseException as error:
                error.add_note(f"at round {number} of seed {seed}, after {mutator.last!r:.4000}")
                raise


@contextmanager
def _watchdog():
    def stop(*_):
        raise Hang

    before = signal.signal(signal.SIGVTALRM, stop)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
