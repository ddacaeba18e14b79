"""Records, commits and the pure three-way merge, with no notion of how anything is computed."""
