"""NB-IoT devices and their server, which run the HySecure handshake over UDP.

The names in `__all__` are public. Every call blocks, and works alike in a script and in Jupyter.
"""

from pqrig.nbiot.client import Device, Handshake, device
from pqrig.nbiot.message import Message
from pqrig.nbiot.placement import Operation
from pqrig.nbiot.provisioning import Enrolled, devices, enrol, init, revoke
from pqrig.nbiot.serving import Server, server

__all__ = [
    "Device",
    "Enrolled",
    "Handshake",
    "Message",
    "Operation",
    "Server",
    "device",
    "devices",
    "enrol",
    "init",
    "revoke",
    "server",
]
