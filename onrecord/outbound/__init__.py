"""Calls that leave the process: tools and channels. Each makes one attempt; callers retry."""
