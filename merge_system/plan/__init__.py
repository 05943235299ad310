"""The two sides, their base, and what each did to every file."""
