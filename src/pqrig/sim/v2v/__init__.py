"""Vehicles that broadcast signed safety messages over one 802.11p channel."""
