"""This package checks the committed proof of checkpoints in any clone, without a journal."""
