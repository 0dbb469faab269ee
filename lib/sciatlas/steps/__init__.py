"""DataFrames to DataFrames, one module a step. Each ends with its declaration, `STEP`."""
