"""Worker and connection wiring, the payload codec and the embedded stack."""
