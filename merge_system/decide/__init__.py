"""Questions, answers and waivers, and the forms in which they are stored."""
