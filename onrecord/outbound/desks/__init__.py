"""Channels that are helpdesks: an adapter for each, and what is posted through any of them."""
