"""Results for people without a kernel: diagrams, one-file pages, and what a saved notebook keeps."""
