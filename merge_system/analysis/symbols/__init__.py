"""What a file defines, imports and uses, in one form for every language."""
