"""What all repairs share, those of `merge fix` and of `merge audit`. `decide/offers.py` tries them on a result."""
