"""Thin Temporal shells around the policy."""
