"""Text and tables as people save them: encodings, CSV and XLSX."""
