"""What we know about each language, its test runners and its build tools: one folder for each."""
