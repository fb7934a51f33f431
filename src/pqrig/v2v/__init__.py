"""Signed safety messages between vehicles.

The names in `__all__` are public. Every call blocks, and works alike in a script and in Jupyter.
"""

from pqrig.v2v.decoding import decode

__all__ = ["decode"]
