"""The pure core, with no I/O, clock or SDK.

The modules here are the shapes that every version stores and exchanges. The rules are in one folder
for each version, and are reached only through `versions.policy_of`.
"""
