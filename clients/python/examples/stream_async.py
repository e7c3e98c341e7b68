"""stream.py with asyncio."""

import asyncio
import sys

import headrace


async def main(flow: str, question: str) -> None:
    async with headrace.AsyncClient() as client:
        async for event in client.stream(flow, question):
            if event.HasField("text"):
                print(event.text.text, end="", flush=True)
            elif event.HasField("restart"):
                print("\n[the answer starts again]")
            elif event.approval.state == headrace.Approval.PENDING:
                await client.approve(event.approval.id, note="Fine by me")
            elif event.run.HasField("error"):
                sys.exit(f"{event.run.error.reason}: {event.run.error.message}")
    print()


asyncio.run(main(*sys.argv[1:]))
