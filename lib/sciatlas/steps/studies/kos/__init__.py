"""The steps behind `kos`."""
