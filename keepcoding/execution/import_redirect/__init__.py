"""Goes on the import path of a command that runs away from the main work tree."""
