"""Values, records and commits: what a model holds, with no notion of how it is computed."""
