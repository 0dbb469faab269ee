"""The methods for studying one field."""
