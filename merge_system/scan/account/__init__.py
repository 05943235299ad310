"""The account of a whole result, with history and other files, and the findings that follow from it."""
