"""Looking back at a case: explain, replay, diff and compare, from its record and with no model."""
