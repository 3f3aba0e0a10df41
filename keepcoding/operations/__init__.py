"""Every operation that Keep Coding offers. The command line, MCP and the other entry points all call these."""
