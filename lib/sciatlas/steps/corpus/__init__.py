"""From input files to one corpus."""
