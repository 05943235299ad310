"""What each command does. The front ends only parse arguments and show what these return."""
