"""An MCP server for tests. Usage: mcp_server.py HOST:PORT"""

import sys

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("tests")


@server.tool()
def add(a: int, b: int = 1) -> int:
    """Adds two integers."""
    return a + b


@server.tool(name="docs.search", structured_output=False)
def search(query: str) -> str:
    """Searches the manual."""
    return f"Page 4 covers {query}."


@server.tool()
def picture() -> Image:
    """Draws something."""
    return Image(data=b"\x89PNG\r\n\x1a\n", format="png")


@server.tool()
def refuse() -> str:
    """Always fails."""
    raise ToolError("out of stock")


host, port = sys.argv[1].split(":")
uvicorn.run(server.streamable_http_app(), host=host, port=int(port), log_level="warning")
