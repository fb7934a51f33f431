"""The kinds of step that an experiment file can have. A new kind is one entry of `KINDS`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, get_args

from pqrig.results.run import Run
from pqrig.schemes import registry
from pqrig.studies import (
    channel_plan,
    endurance,
    fpga_blocks,
    nbiot_simulate,
    optimisations,
    quoted,
    samplers,
    v2v_simulate,
    v2x_simulate,
)
from pqrig.studies.bench import bench
from pqrig.studies.bench_plan import Plan
from pqrig.studies.channel_bench import bench_channel
from pqrig.studies.speedup import speedup
from pqrig.studies.stopping import Stopping
from pqrig.studies.v2v_bench import bench_v2v

# The runner passes each of these to a function that has it, and a file cannot. A function that
# takes long should have all four.
_SHARED = ("out", "resume", "seed", "progress")


@dataclass(frozen=True)
class Kind:
    """A function that returns a run. Its parameters are the step's keys, typed by annotation.

    One annotated as `Run` takes an earlier step's run. A function that raises `Unavailable` has
    its step skipped. `checks` has, for some keys, a call that raises on a bad value, so that the
    mistake shows before any step has run, and `rehearse` does that for all the options together.
    `subject` is the key whose values become the rows' subjects.
    """

    function: Callable[..., Run]
    checks: Mapping[str, Callable[[Any], object]] = field(default_factory=dict)
    rehearse: Callable[[Mapping[str, Any]], object] = dict
    subject: str | None = None

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @cached_property
    def options(self) -> Mapping[str, inspect.Parameter]:
        return {name: each for name, each in self.parameters.items() if name not in _SHARED}

    @cached_property
    def inputs(self) -> list[str]:
        """The keys that can take an earlier step's run."""
        hints = {name: each.annotation for name, each in self.options.items()}
        return [name for name, hint in hints.items() if Run in (hint, *get_args(hint))]


_plan = partial(
    Plan.from_options, names=(), backend="auto", operation=None, keys=None, message_bytes=32
)
_BENCH_CHECKS: Mapping[str, Callable[[Any], object]] = {
    "names": lambda names: _plan(names=[names]),
    "operation": lambda operation: _plan(operation=operation),
    "keys": lambda keys: _plan(keys=keys),
    "message_bytes": lambda sizes: _plan(message_bytes=sizes),
    "profile": lambda profile: _plan(profile=profile, is_on_board=True),
    "runs": lambda runs: Stopping.from_options(runs, None),
    "precision": lambda precision: Stopping.from_options(None, precision),
}
_ENDURANCE_CHECKS: Mapping[str, Callable[[Any], object]] = {
    "kem": registry.kem,
    "signature": registry.signature,
    "profile": _BENCH_CHECKS["profile"],
    "rounds": endurance.checked_rounds,
}
_CHANNEL_CHECKS: Mapping[str, Callable[[Any], object]] = {
    "kem": partial(channel_plan.algorithms, kind="kem"),
    "signature": partial(channel_plan.algorithms, kind="signature"),
    "mode": channel_plan.parse_modes,
    "operation": channel_plan.parse_operations,
    "size": channel_plan.parse_sizes,
    "rate": channel_plan.parse_rates,
    "delay": channel_plan.parse_delays,
    "runs": _BENCH_CHECKS["runs"],
    "precision": _BENCH_CHECKS["precision"],
}
_V2V_BENCH_CHECKS: Mapping[str, Callable[[Any], object]] = {
    "signature": _CHANNEL_CHECKS["signature"],
    "frame_limit": v2v_simulate.frame_limits_of,
}

KINDS: Mapping[str, Kind] = {
    "bench": Kind(bench, _BENCH_CHECKS, subject="names"),
    "channel": Kind(bench_channel, _CHANNEL_CHECKS),
    "endurance": Kind(endurance.endurance, _ENDURANCE_CHECKS),
    "nbiot": Kind(nbiot_simulate.simulate_nbiot, {}, nbiot_simulate.scenarios_of, "suite"),
    "optimisations": Kind(optimisations.optimisations, _BENCH_CHECKS, subject="names"),
    "v2v": Kind(v2v_simulate.simulate_v2v, {}, v2v_simulate.scenarios_of, "signature"),
    "v2v_bench": Kind(bench_v2v, _V2V_BENCH_CHECKS, subject="signature"),
    "v2x": Kind(v2x_simulate.simulate_v2x, {}, v2x_simulate.scenarios_of, "kem"),
    "samplers": Kind(samplers.samplers, samplers.CHECKS),
    "speedup": Kind(speedup),
    "area": Kind(fpga_blocks.area),
    "area_time": Kind(fpga_blocks.area_time),
    "transform": Kind(fpga_blocks.transform),
    "quoted": Kind(quoted.quoted),
    "energy_model": Kind(quoted.energy_model),
}
