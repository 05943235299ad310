"""What the product knows about languages."""
