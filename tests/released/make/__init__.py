"""Stores fictional data as this release does. CONTRIBUTING.md says when to run it."""
