"""Arrays to arrays. Nothing here knows Spark or files."""
