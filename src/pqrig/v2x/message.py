"""What both ends hand to the application, and their log."""

import logging
from dataclasses import dataclass

from pqrig.protocols.identity import PublicIdentity

log = logging.getLogger("pqrig.v2x")


@dataclass(frozen=True)
class Message:
    """Authentic data. `sender` is None for an anonymous vehicle."""

    data: bytes
    address: str
    sender: PublicIdentity | None
