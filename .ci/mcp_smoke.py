"""Starts the installed `wbench mcp` and looks for a game's tool. Usage: mcp_smoke.py GAME TOOL"""

import asyncio
import sys

import mcp


async def main(game: str, tool: str) -> None:
    server = mcp.StdioServerParameters(command="wbench", args=["mcp", "--game", game, "--limit", "1"])
    async with mcp.Client(server) as client:
        names = [each.name for each in (await client.list_tools()).tools]
    if tool not in names:
        raise SystemExit(f"{tool} is not among {names}")
    print(f"{game} over MCP: {', '.join(names)}")


asyncio.run(main(*sys.argv[1:]))
