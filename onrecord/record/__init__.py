"""The locked record: entries, their chain, keys, bundles and verification."""
