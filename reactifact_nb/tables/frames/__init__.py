"""Plain functions on DataFrames: finding rows and columns, patches, differences and the three-way merge."""
