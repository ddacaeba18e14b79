"""What acts across branches and commits: scenarios, merge, undo, and changes from outside."""
