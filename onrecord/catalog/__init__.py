"""The SQL database: what is not a case, and an index of the cases."""
