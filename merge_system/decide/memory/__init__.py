"""Decisions that outlive their run: remembered in the ledger, carried to a new run, or handed to another clone."""
