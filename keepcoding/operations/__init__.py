"""The one catalogue of what Keep Coding can do, shared by every door."""
