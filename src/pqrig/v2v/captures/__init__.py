"""Finds messages in files: packet captures, raw bytes, and lines of hex."""
