"""Assessors turn a request into claims. Only the policy turns claims into verdicts."""
