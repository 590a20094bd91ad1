"""Files and pages to text."""
