"""Tasks as pods. Only `api` imports the client library, which is an extra and slow to load."""
