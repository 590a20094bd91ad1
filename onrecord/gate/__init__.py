"""Runs a baseline and a candidate on recorded cases, and says what flips and why."""
