"""Durable, rubric-driven interviews and decisions that can prove what they saw."""
