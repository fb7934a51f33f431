"""What both ends hand to the application, and their log."""

import logging
from dataclasses import dataclass

log = logging.getLogger("pqrig.nbiot")


@dataclass(frozen=True)
class Message:
    """Authentic data. `sender` is None for an anonymous device. `session_id` is no secret."""

    data: bytes
    address: str
    sender: str | None
    session_id: bytes
