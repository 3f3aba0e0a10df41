"""This package serves MCP, over standard streams and over HTTP."""
