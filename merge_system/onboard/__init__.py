"""Setting a fork up, and checking that set-up."""
