"""A roadside unit and a vehicle that agree on a key over UDP.

The names in `__all__` are public. Every call blocks, and works alike in a script and in Jupyter.
"""

from pqrig.v2x.message import Message
from pqrig.v2x.roadside import RoadsideUnit, rsu
from pqrig.v2x.vehicle import Handshake, Vehicle, obu

__all__ = ["Handshake", "Message", "RoadsideUnit", "Vehicle", "obu", "rsu"]
