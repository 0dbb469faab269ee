"""How the topics of a field evolve."""
