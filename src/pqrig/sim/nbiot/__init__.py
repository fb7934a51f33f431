"""Devices that reach one server through an NB-IoT cell. docs/nbiot.md is the manual."""
