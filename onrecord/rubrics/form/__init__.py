"""A rubric as a form: `entries` fills one in, and `reading` makes a rubric of what comes back."""
