"""The claim graph in Git: records, validation, append and merge."""
