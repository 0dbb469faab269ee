"""From clusters to the topics that they show."""
