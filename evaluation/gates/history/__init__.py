"""Play the commits of a real repository through the gates, honestly and as false "done"s."""
