"""Maps for people: their networks, levels and descriptions."""
