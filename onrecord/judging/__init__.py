"""Judging finished work, and learning from a run of scores. Nothing here touches a store."""
