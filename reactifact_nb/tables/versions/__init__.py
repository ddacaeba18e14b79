"""A table through history: its versions, how their rows relate, and how two of them merge."""
