"""Signed safety messages between vehicles: their formats, and how they are split and joined."""
