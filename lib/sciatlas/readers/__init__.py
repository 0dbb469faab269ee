"""File bytes to records, one module a format. Nothing here knows Spark."""
