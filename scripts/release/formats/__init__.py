"""Record every stored format with the real command line, with what this release answers about it."""
