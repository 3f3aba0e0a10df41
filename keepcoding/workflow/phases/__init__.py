"""This package holds what the agent and the operator do to a phase between its checkpoints."""
