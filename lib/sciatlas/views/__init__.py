"""What people read: the report, and query results."""
