"""Policy 2, which also listens and replies. Whatever is not here is as in policy 1."""
