"""Policy 1, which can only ask. It is released, so nothing in this folder changes what it does."""
