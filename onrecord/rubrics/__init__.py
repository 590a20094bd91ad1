"""What a domain owner writes: the schema, its readers and the shipped rubrics."""
