"""The HTTP API and the pages: a thin layer over the client. Start at `app.py`."""
