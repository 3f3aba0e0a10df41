"""What a reviewer needs to know: where to look first, and an account of the work."""
