"""What each command does, in a module named after it. The front ends parse arguments and show what these return.

`session.py` and `open_merge.py` are what the commands and front ends share. A command that only reads history or
sets up, such as `why` or `init`, has its logic in `history/` or `onboard/`.
"""
