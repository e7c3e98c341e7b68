"""Calls flows through the official MCP client, in both of its modes: mcp_flows.py ADDRESS PATH CALLER APPROVER VIEWER"""

import asyncio
import contextlib
import re
import sys

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

address, path, caller, approver, viewer = sys.argv[1:]


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def http(key):
    return httpx2.AsyncClient(base_url=address, headers={"Authorization": "Bearer " + key}, timeout=60)


@contextlib.asynccontextmanager
async def connect(key, mode):
    async with http(key) as transport, Client(streamable_http_client(address + path, http_client=transport), mode=mode) as client:
        yield client


def text(result):
    assert not result.is_error, result
    return result.content[0].text


def failed(result, reason):
    same((result.is_error, result.meta["dev.headrace/reason"]), (True, reason))
    return {"run_id": result.meta.get("dev.headrace/run_id")}


async def unknown(client, tool):
    try:
        await client.call_tool(tool, {})
    except MCPError as error:
        return same(error.code, -32602)
    raise AssertionError(f"{tool} could be called")


async def use(client, mode):
    call = client.call_tool
    tools = {tool.title: tool for tool in (await client.list_tools()).tools}
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name) for tool in tools.values()), tools
    same((tools["shout"].description, tools["order"].input_schema["required"]), ("Says it louder.", ["id", "count"]))
    same(tools["sum"].input_schema["properties"]["input"]["type"], "array")

    same(text(await call("shout", {"input": "good day"})), "GOOD DAY")
    same(text(await call(tools["grüße senden"].name, {"input": "x"})), "x")
    same((await call("order", {"id": 9007199254740993, "count": 2})).structured_content, {"id": 9007199254740993, "count": 2, "note": "none"})
    same((await call("sum", {"input": [1, 2]})).structured_content, {"output": [1, 2]})
    same([text(await call("notes", {"input": note})) for note in "ab"], ['["a"]', '["b"]'])
    same([text(await call("notes", {"input": note}, meta={"dev.headrace/session_id": mode})) for note in "ab"], ['["a"]', '["a","b"]'])

    heard = []

    async def progress(_done, _total, message):
        heard.append(message)

    same(text(await call("nap", {"input": "x"}, progress_callback=progress)), "x")
    assert "One moment" in heard, heard

    failed(await call("order", {"id": 1}), "INVALID_INPUT")
    failed(await call("echo", {"text": "x"}), "INVALID_INPUT")
    failed(await call("charge", {}), "FLOW_ERROR")
    failed(await call("guarded", {"input": "a falcon"}), "BLOCKED")
    await unknown(client, "missing")

    run = failed(await call("gated", {"input": "this"}), "RUN_WAITING")
    failed(await call("headrace_get_run", run), "RUN_WAITING")
    async with http(approver) as rest:
        approval = (await rest.get("/v1/runs/" + run["run_id"])).json()["approvals"][0]["id"]
        (await rest.post(f"/v1/approvals/{approval}:approve", json={})).raise_for_status()
    same(text(await call("headrace_get_run", run)), "this")
    run = failed(await call("gated", {"input": "that"}), "RUN_WAITING")
    text(await call("headrace_cancel_run", run))
    failed(await call("headrace_get_run", run), "CANCELLED")


async def main():
    for mode in "auto", "legacy":
        async with connect(caller, mode) as client:
            same(client.protocol_version >= "2026", mode == "auto")
            await use(client, mode)
        async with connect(viewer, mode) as client:
            same((await client.list_tools()).tools, [])
            await unknown(client, "echo")


asyncio.run(main())
