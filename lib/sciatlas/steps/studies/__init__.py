"""The steps of studies: a field, its terms, and what is found out about it."""
