"""Thin Temporal shells around the assessors, the record and outbound calls."""
