"""The pure core: case state, verdict validation, scoring and decisions. No I/O, clock or SDK."""
