"""A study's search index, which is one SQLite file: building it, and asking it. No Spark."""
