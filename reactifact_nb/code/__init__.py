"""What a function depends on: its fingerprint, its globals, its libraries and its files."""
