"""What post-quantum cryptography costs on this device, over this link.

The names in `__all__` are the public API. So are `channel`, `nbiot`, `v2v` and `v2x`; other
submodules are private.
"""

import importlib
from typing import TYPE_CHECKING

from pqrig.errors import (
    BoardError,
    Caution,
    CheckFailed,
    Error,
    InvalidCiphertext,
    InvalidInput,
    InvalidKey,
    InvalidSignature,
    MeterError,
    SimulationError,
    StorageError,
    TraceError,
    Unavailable,
    UnknownName,
    Unsupported,
    WrongType,
)

if TYPE_CHECKING:
    from pqrig import channel, nbiot, v2v, v2x
    from pqrig.boards.board import Board
    from pqrig.boards.connect import open_board
    from pqrig.identities.authority import Authority
    from pqrig.identities.keys import keygen, load_identity, load_trust
    from pqrig.identities.listing import describe_keys
    from pqrig.protocols.endpoint import ProtocolError, Reason
    from pqrig.protocols.identity import Identity, PublicIdentity
    from pqrig.protocols.trust import Trust
    from pqrig.reports.comparison import Comparison, compare
    from pqrig.reports.foreign import read_quoted
    from pqrig.reports.report import Report, report
    from pqrig.results.run import Run
    from pqrig.results.storage import load
    from pqrig.schemes.base import Scheme
    from pqrig.schemes.kems import (
        Encapsulation,
        Encapsulations,
        Kem,
        KemPrivateKey,
        KemPublicKey,
        KemSizes,
        KeyPairs,
    )
    from pqrig.schemes.listing import algorithms
    from pqrig.schemes.pem import load_pem
    from pqrig.schemes.registry import backends, kem, signature
    from pqrig.schemes.signatures import SignatureScheme, SignatureSizes, SigningKey, VerifyingKey
    from pqrig.studies.battery import battery_life
    from pqrig.studies.bench import bench
    from pqrig.studies.channel_bench import bench_channel
    from pqrig.studies.energy import energy
    from pqrig.studies.experiment import run_experiment
    from pqrig.studies.fit import fit
    from pqrig.studies.leakage.plot import plot_leakage
    from pqrig.studies.leakage.power import leakage_power
    from pqrig.studies.leakage.timing import leakage_timing
    from pqrig.studies.leakage.tvla import Tvla
    from pqrig.studies.nbiot_plot import plot_nbiot
    from pqrig.studies.nbiot_simulate import simulate_nbiot
    from pqrig.studies.peers import peers
    from pqrig.studies.v2v_bench import bench_v2v
    from pqrig.studies.v2v_plot import plot_v2v
    from pqrig.studies.v2v_simulate import simulate_v2v
    from pqrig.studies.v2x_plot import plot_v2x
    from pqrig.studies.v2x_simulate import simulate_v2x
    from pqrig.traces.meters.connect import open_meter
    from pqrig.traces.meters.meter import Meter, MissedTrigger
    from pqrig.traces.reading import read_trace
    from pqrig.traces.trace import Trace

__version__ = "0.1.0"

__all__ = [
    "Authority",
    "Board",
    "BoardError",
    "Caution",
    "CheckFailed",
    "Comparison",
    "Encapsulation",
    "Encapsulations",
    "Error",
    "Identity",
    "InvalidCiphertext",
    "InvalidInput",
    "InvalidKey",
    "InvalidSignature",
    "Kem",
    "KemPrivateKey",
    "KemPublicKey",
    "KemSizes",
    "KeyPairs",
    "Meter",
    "MeterError",
    "MissedTrigger",
    "ProtocolError",
    "PublicIdentity",
    "Reason",
    "Report",
    "Run",
    "Scheme",
    "SignatureScheme",
    "SignatureSizes",
    "SigningKey",
    "SimulationError",
    "StorageError",
    "Trace",
    "TraceError",
    "Trust",
    "Tvla",
    "Unavailable",
    "UnknownName",
    "Unsupported",
    "VerifyingKey",
    "WrongType",
    "algorithms",
    "backends",
    "battery_life",
    "bench",
    "bench_channel",
    "bench_v2v",
    "channel",
    "compare",
    "describe_keys",
    "energy",
    "fit",
    "kem",
    "keygen",
    "leakage_power",
    "leakage_timing",
    "load",
    "load_identity",
    "load_pem",
    "load_trust",
    "nbiot",
    "open_board",
    "open_meter",
    "peers",
    "plot_leakage",
    "plot_nbiot",
    "plot_v2v",
    "plot_v2x",
    "read_quoted",
    "read_trace",
    "report",
    "run_experiment",
    "signature",
    "simulate_nbiot",
    "simulate_v2v",
    "simulate_v2x",
    "v2v",
    "v2x",
]

# Imported on first use, so that `import pqrig` loads neither pandas nor any provider.
_LAZY = {
    "boards.board": ("Board",),
    "boards.connect": ("open_board",),
    "identities.authority": ("Authority",),
    "identities.keys": ("keygen", "load_identity", "load_trust"),
    "identities.listing": ("describe_keys",),
    "protocols.endpoint": ("ProtocolError", "Reason"),
    "protocols.identity": ("Identity", "PublicIdentity"),
    "protocols.trust": ("Trust",),
    "reports.comparison": ("Comparison", "compare"),
    "reports.foreign": ("read_quoted",),
    "reports.report": ("Report", "report"),
    "results.run": ("Run",),
    "results.storage": ("load",),
    "schemes.base": ("Scheme",),
    "schemes.kems": (
        "Encapsulation",
        "Encapsulations",
        "Kem",
        "KemPrivateKey",
        "KemPublicKey",
        "KemSizes",
        "KeyPairs",
    ),
    "schemes.listing": ("algorithms",),
    "schemes.pem": ("load_pem",),
    "schemes.registry": ("backends", "kem", "signature"),
    "schemes.signatures": ("SignatureScheme", "SignatureSizes", "SigningKey", "VerifyingKey"),
    "studies.battery": ("battery_life",),
    "studies.bench": ("bench",),
    "studies.channel_bench": ("bench_channel",),
    "studies.energy": ("energy",),
    "studies.experiment": ("run_experiment",),
    "studies.fit": ("fit",),
    "studies.leakage.plot": ("plot_leakage",),
    "studies.leakage.power": ("leakage_power",),
    "studies.leakage.timing": ("leakage_timing",),
    "studies.leakage.tvla": ("Tvla",),
    "studies.nbiot_plot": ("plot_nbiot",),
    "studies.nbiot_simulate": ("simulate_nbiot",),
    "studies.v2v_bench": ("bench_v2v",),
    "studies.v2v_plot": ("plot_v2v",),
    "studies.v2v_simulate": ("simulate_v2v",),
    "studies.peers": ("peers",),
    "studies.v2x_plot": ("plot_v2x",),
    "studies.v2x_simulate": ("simulate_v2x",),
    "traces.meters.connect": ("open_meter",),
    "traces.meters.meter": ("Meter", "MissedTrigger"),
    "traces.reading": ("read_trace",),
    "traces.trace": ("Trace",),
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        if name in ("channel", "nbiot", "v2v", "v2x"):
            return importlib.import_module(f"pqrig.{name}")
        for module, names in _LAZY.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"pqrig.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'pqrig' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
