"""The gate benchmark: it plays scripted false "done"s and honest changes against the real command line."""
