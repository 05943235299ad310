"""Replaying the smaller edit on the other side's version of a passage, token by token.

This takes over where the syntax trees no longer have one shape, or there is no tree. `lexer` reads the passage,
`alignment` finds each side's edits, `splice` makes them all, and `gaps` merges the comments and layout between them.
`rules` says whether the result is sure, with the help of `effects` and `renames`.
"""
