"""The only code that changes the index, the working files or a branch."""
