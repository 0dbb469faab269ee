"""The configured inputs as DataFrames: found, checked, and parsed on executors."""
