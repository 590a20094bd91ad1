"""A case and its record: what goes into entries, and the case as they tell it."""
