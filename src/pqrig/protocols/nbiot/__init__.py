"""The HySecure handshake (Zhang et al. 2025) over lossy datagrams: see docs/nbiot-protocol.md."""
