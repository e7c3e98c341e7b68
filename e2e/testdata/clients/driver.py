"""Plays a scene of e2e/sdk_test.go with a Python client, and prints what happens. Usage: driver.py sync|asyncio SCENE"""

import asyncio
import importlib
import inspect
import pathlib
import sys

from google.api import annotations_pb2, visibility_pb2  # noqa: F401  Another package's copies, which must not collide.

import headrace


async def done(result):
    return await result if inspect.isawaitable(result) else result


async def each(events):
    if inspect.isasyncgen(events):
        async for event in events:
            yield event
    else:
        for event in events:
            yield event


async def reason(call):
    try:
        await done(call())
    except headrace.HeadraceError as error:
        return error.reason


async def calls(client):
    package = pathlib.Path(headrace.__file__).parent
    assert (package / "py.typed").exists()
    for path in package.rglob("*_pb2*.py"):
        importlib.import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))

    print(await reason(lambda: client.run("missing")))

    run = await done(client.run("echo", {"z": 12345678901234567890123, "a": "世界"}, request_id="once"))
    again = await done(client.start("echo", request_id="once"))
    print(run.output_json, headrace.decode(run.output_json)["z"], str(again.id == run.id).lower())

    digits = pathlib.Path.home() / "digits"
    digits.write_bytes(b"0123456789" * 500_000)
    for content in b"", digits:
        file = await done(client.upload("digits.txt", content))
        print(file.size, (await done(client.run("attached", files=[file.id]))).output_json)

    run = await done(client.run("verdict"))
    await done(client.reject(run.approvals[0].id, note="no"))
    print(await reason(lambda: client.reject(run.approvals[0].id, note="no")), (await done(client.wait(run.id))).output_json)


async def story(client):
    transcript = headrace.Transcript()
    async for event in each(client.stream("story", "x")):
        transcript.add(event)
        if event.HasField("reply"):
            print("reply", event.reply.text)
        elif event.approval.state == headrace.Approval.PENDING:
            await done(client.approve(event.approval.id, data={"amount": 7}))
            print("approved")
        elif event.HasField("text"):
            print("text", transcript.text())
        elif event.HasField("restart"):
            print("restart")
        elif event.run.state == headrace.Run.SUCCEEDED:
            print("output", event.run.output_json)


async def flaky(client):
    print((await done(client.run("busy"))).id)
    print((await done(client.approve("ours", note="yes"))).note)
    print(await reason(lambda: client.approve("theirs", note="yes")))
    print((await done(client.upload("a", bytes(600_000)))).size)


async def main(style, scene):
    client = {"sync": headrace.Client, "asyncio": headrace.AsyncClient}[style]()
    await {"calls": calls, "story": story, "flaky": flaky}[scene](client)
    await done(client.close())


asyncio.run(main(*sys.argv[1:]))
