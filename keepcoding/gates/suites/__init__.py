"""Choose and run test commands for the gates, and compare their results with those at `start`."""
