"""Table declarations, Delta reads and writes, and the record of runs."""
