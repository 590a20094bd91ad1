"""Turns quoted words into typed values. The policy applies the limits, and seals the result."""
