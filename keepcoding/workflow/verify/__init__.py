"""Check the tracked proof of checkpoints in any clone, with no journal."""
