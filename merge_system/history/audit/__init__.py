"""What the fork's past syncs lost, and is still missing today. `run.py` has the steps, in order."""
