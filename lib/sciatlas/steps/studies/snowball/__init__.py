"""The step behind `snowball`."""
