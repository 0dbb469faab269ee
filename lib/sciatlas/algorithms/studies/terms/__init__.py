"""Cleaning terms, and reading those that someone has typed."""
