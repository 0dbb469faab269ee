"""Institutions and countries from the text of affiliations."""
