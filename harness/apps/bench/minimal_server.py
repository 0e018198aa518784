"""The least that a server on the official Python SDK can be."""

from mcp.server import MCPServer

server = MCPServer("minimal")


def add(first: int, second: int) -> int:
    """Add two numbers."""
    return first + second


server.add_tool(add)
server.run()
