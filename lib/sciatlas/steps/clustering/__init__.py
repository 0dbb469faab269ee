"""From the corpus to networks and their clusters."""
