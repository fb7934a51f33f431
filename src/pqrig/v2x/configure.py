"""Turns the arguments that both ends take into what the protocol needs."""

from pqrig.channel.configure import KemLike
from pqrig.protocols.v2x.settings import Settings
from pqrig.schemes import registry
from pqrig.schemes.kems import Kem


def settings_of(kem: KemLike, ephemeral: KemLike | None, frame_limit: int) -> Settings:
    second = None if ephemeral is None else _kem(ephemeral)
    return Settings(kem=_kem(kem), ephemeral=second, frame_limit=frame_limit)


def _kem(given: KemLike) -> Kem:
    return given if isinstance(given, Kem) else registry.kem(given)
