"""History, differences and comparisons as DataFrames."""
