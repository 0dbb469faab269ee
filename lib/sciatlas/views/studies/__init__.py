"""A study as its pages, files and commands show it."""
