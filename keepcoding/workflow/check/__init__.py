"""Judge a branch or a pull request by the gates, with no project and no change to the repository."""
