"""The gate benchmark: scripted false "done"s and honest changes, put before the real command line."""
