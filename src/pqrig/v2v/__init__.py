"""Signed safety messages between vehicles.

The names in `__all__` are public. Every call blocks, and works alike in a script and in Jupyter.
"""

from pqrig.v2v.broadcaster import Broadcaster, broadcast
from pqrig.v2v.credentials import certify
from pqrig.v2v.decoding import decode
from pqrig.v2v.listener import Listener, Message, listen

__all__ = ["Broadcaster", "Listener", "Message", "broadcast", "certify", "decode", "listen"]
