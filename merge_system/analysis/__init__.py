"""The account of changes: what each side changed in a file, and what became of it in the result."""
