"""Who works with whom, and who might."""
