"""Calls flows through the official OpenAI client, with its default retries: openai_flows.py ADDRESS PATH CALLER APPROVER VIEWER"""

import base64
import json
import sys

import httpx
import openai

address, path, caller, approver, viewer = sys.argv[1:]
client = openai.OpenAI(base_url=address + path, api_key=caller)


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def create(flow, said, **options):
    messages = said if isinstance(said, list) else [{"role": "user", "content": said}]
    return client.chat.completions.create(model="flow/" + flow, messages=messages, **options)


def ask(flow, said, **options):
    return create(flow, said, **options).choices[0].message.content


def streamed(flow, said, **options):
    return "".join(chunk.choices[0].delta.content or "" for chunk in create(flow, said, stream=True, **options))


def refused(status, code, call, words=""):
    try:
        call()
    except openai.APIStatusError as error:
        same((error.status_code, error.code), (status, code))
        assert words in error.body["message"], error.body
        return error
    raise AssertionError(f"no {code}")


# Answers
whole = create("shout", "good day to you", temperature=0.2, user="u")
same((whole.model, whole.choices[0].message.content, whole.choices[0].finish_reason), ("flow/shout", "GOOD DAY TO YOU", "stop"))
same(whole.id, "chatcmpl-" + whole.run_id)
assert whole.usage.total_tokens > 0
*chunks, end, last = create("shout@1", "good day to you", stream=True, stream_options={"include_usage": True})
same("".join(chunk.choices[0].delta.content for chunk in chunks), "GOOD DAY TO YOU")
same((end.choices[0].finish_reason, last.usage.total_tokens), ("stop", whole.usage.total_tokens))
same((ask("nap", "a"), streamed("nap", "b"), ask("grüße senden", "c")), ("a", "b", "c"))

# Listing
assert {"flow/shout", "flow/order"} <= {model.id for model in client.models.list()}
same(client.models.retrieve("flow/shout@1").id, "flow/shout@1")
same([m.id for m in client.with_options(api_key=viewer).models.list() if m.id.startswith("flow/")], [])
refused(404, "model_not_found", lambda: ask("shuot", "x"), "shout")
refused(404, "model_not_found", lambda: ask("shout@prod", "x"))

# Inputs
same(ask("echo", '{"b": 1, "a": 2}'), '{"b": 1, "a": 2}')
for call in ask, streamed:
    same(call("order", '{"id": 9007199254740993, "count": 2}', response_format={"type": "json_object"}), '{"count":2,"id":9007199254740993,"note":"none"}')
same((ask("search", "42"), ask("search", '{"query": "q"}'), ask("sum", "[1, 2]")), ('{"query":"42"}', '{"query":"q"}', "[1,2]"))
refused(400, "invalid_request", lambda: ask("order", "two please"), "must be JSON")
refused(400, "invalid_input", lambda: ask("order", '{"id": 1}'), "count")
refused(424, "bad_output", lambda: ask("echo", "prose", response_format={"type": "json_object"}))
refused(400, "invalid_request", lambda: ask("echo", "x", tools=[{"type": "function", "function": {"name": "f"}}]), "tools")
attached = {"type": "file", "file": {"filename": "a.txt", "file_data": base64.b64encode(b"From the file").decode()}}
assert "From the file" in ask("files", [{"role": "user", "content": [{"type": "text", "text": "Read"}, attached]}])

# Earlier turns and sessions
turns = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}, {"role": "user", "content": "c"}]
system = [{"role": "system", "content": "s"}]
same(ask("echo", system + turns), "c")
same(json.loads(ask("talk", turns, extra_headers={"Headrace-History": "last"})), {"messages": turns[-1:]})
refused(400, "invalid_request", lambda: ask("echo", turns, metadata={"history": "all"}), "transcript")
same(ask("echo", turns, metadata={"history": "transcript"}), "user: a\n\nassistant: b\n\nuser: c")
same(json.loads(ask("talk", system + turns)), {"messages": system + turns})
same([ask("notes", text, user="u") for text in "ab"], ['["a"]', '["b"]'])
same([ask("notes", "a", metadata={"session_id": "s"}), ask("notes", turns, extra_headers={"Headrace-Session-Id": "s"})], ['["a"]', '["a","c"]'])

# Runs without an answer
for call in ask, streamed:
    error = refused(424, "flow_error", lambda call=call: call("charge", "x"), "declined")
    same(error.response.headers["Headrace-Run-Id"], error.body["run_id"])
    refused(400, "content_filter", lambda call=call: call("guarded", "a falcon"))
key = {"extra_headers": {"Idempotency-Key": "k"}}
run = refused(424, "run_waiting", lambda: streamed("gated", "this", **key), "Gate").body["run_id"]
same(refused(424, "run_waiting", lambda: ask("gated", "this", **key)).body["run_id"], run)
with httpx.Client(base_url=address, headers={"Authorization": "Bearer " + approver}) as rest:
    approval = rest.get(f"/v1/runs/{run}").json()["approvals"][0]["id"]
    rest.post(f"/v1/approvals/{approval}:approve", json={}).raise_for_status()
same((streamed("gated", "this", **key), create("gated", "this", **key).run_id), ("this", run))
same([ask("echo", text, **key) for text in "ab"], ["a", "b"])
