"""Measures assessors and interviews on labelled sets, with no Temporal and no store."""
