"""Signed safety messages between vehicles.

The names in `__all__` are public. Every call blocks, and works alike in a script and in Jupyter.
"""

__all__: list[str] = []
