"""Task lists of other planning tools, read as a draft plan."""
