"""Streams a flow's answer, and approves whatever the flow asks.

export HEADRACE_SERVER=127.0.0.1:9090 HEADRACE_API_KEY=...
python stream.py hello Ada
"""

import sys

import headrace

flow, question = sys.argv[1:]
with headrace.Client() as client:
    for event in client.stream(flow, question):
        if event.HasField("text"):
            print(event.text.text, end="", flush=True)
        elif event.HasField("restart"):
            print("\n[the answer starts again]")
        elif event.approval.state == headrace.Approval.PENDING:
            client.approve(event.approval.id, note="Fine by me")
        elif event.run.HasField("error"):
            sys.exit(f"{event.run.error.reason}: {event.run.error.message}")
print()
