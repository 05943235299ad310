"""The local pages: reviewing a merge, and setting a fork up."""
