"""The life of a project: plan, phases, checkpoints and proof."""
