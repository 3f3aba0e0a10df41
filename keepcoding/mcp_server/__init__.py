"""The MCP door, over standard streams and over HTTP."""
