"""The optional model lane. A model only proposes."""
