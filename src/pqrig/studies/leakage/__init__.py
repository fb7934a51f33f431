"""Fixed-against-random tests of time and power. docs/leakage.md gives the method."""
