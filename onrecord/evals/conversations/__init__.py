"""Evals on what people write in an interview: single messages, tickets and conversations."""
