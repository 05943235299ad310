"""The append-only record of what each run did, kept in git objects under a ref of its own."""
