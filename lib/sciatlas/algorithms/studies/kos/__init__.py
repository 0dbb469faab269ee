"""A vocabulary of keywords and methods (Huangfu, Zeng and Wang 2020)."""
