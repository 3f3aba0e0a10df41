"""The semantic graph: what a change can reach. Other packages use `api` and `paths`."""
