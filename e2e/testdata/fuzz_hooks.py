"""Points most of Schemathesis's requests at things that exist, and keeps all of them from doing harm."""

import copy
import json
import os
import random
import zlib

import schemathesis

with open(os.environ["KNOWN"], encoding="utf-8") as file:
    KNOWN = json.load(file)
KNOWN |= {"kind": ["flow"], "chat": KNOWN["model"] + ["flow/" + name for name in KNOWN["flow"]]}

# What a path's parameter names, by the part of the path before it.
IN_PATH = {
    "flows": "flow", "signatures": "flow", "{kind}": "flow", "definitions": "kind", "runs": "run", "approvals": "approval",
    "files": "file", "guardrails": "guardrail", "knowledgeBases": "base", "documents": "document", "keys": "key",
    "workspaces": "workspace", "sessions": "session", "tasks": "task", "models": "chat",
}
IN_BODY = {"flow": "flow", "model": "model", "embedding_model": "model", "judge": "model"}
# A request with these would have the sandbox reach other hosts.
OUTWARD = ("dependencies", "network")
# Texts that a database, a parser or a file system may take badly.
AWKWARD = ["\0", "a\0b", "", " ", "%", "../x", "x" * 5000, "\U0010ffff", "a@", "@", "a@99999999999", "\n"]


def source(description="A flow."):
    return {"filename": "f.yaml", "text": json.dumps({"name": "drawn", "description": description, "nodes": [{"name": "S", "start": {}}, {"name": "O", "output": {}}]})}


# Bodies that are accepted, by the end of their path. Few drawn ones get past the rules that a schema cannot state.
def sound_bodies(text):
    model, run = KNOWN["model"][0], {"input": "x", "session_id": "s", "request_id": "", "files": KNOWN["file"][-1:], "wait": True}
    score = {"text": "t", "context": "c", "query": "q", "model": model}
    return {
        "/chat/completions": {"model": "flow/shout", "metadata": {"session_id": "s"}, "messages": [{"role": "user", "content": [
            {"type": "text", "text": "t"}, {"type": "file", "file": {"filename": "a.txt", "file_data": "aGk="}}]}]},
        "/embeddings": {"model": model, "input": ["t"]},
        "/rerank": {"model": model, "query": "q", "documents": ["t"]},
        ":setAlias": {"alias": "prod"},
        ":publish": {"sources": [source(text)], "secrets": {"A": "b"}},
        ":validate": {"sources": [source(text)]},
        ":draw": {"source": source(text)},
        ":check": {"text": "a falcon"},
        ":score": score,
        ":ingest": {"documents": [{"id": "first", "title": "t", "text": "Some text.", "metadata": {"a": "b"}}], "embedding_model": "openai/m"},
        ":search": {"query": "text", "filter": {"a": "b"}},
        ":fork": {"step": "Ask", "flow": "shout"},
        ":approve": {"note": "n", "data": {"a": "b"}},
        "/v1/runs": run | {"source": source(text), "secrets": {"A": "b"}},
        "{flow}/runs": run,
        "/workspaces": {"name": "drawn"},
        "/keys": {"name": "drawn", "role": "viewer"},
        "/budgets": {"key": "spare", "limit": 1},
        "files:write": {"files": [{"name": "a.txt", "media_type": "text/plain", "content": "aGk="}]},
        "files:read": {"paths": ["a.txt"]},
        "files:remove": {"paths": ["a.txt"]},
    }


def places(value):
    """Yields each container with a key or index of it that holds a text."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, str):
            yield value, key
        elif isinstance(item, (dict, list)):
            yield from places(item)


def nearly_sound(path, drawn, chance):
    """Returns a sound body with one drawn field or one awkward text, or the drawn body if the path has no sound one."""
    text = chance.choice(AWKWARD)
    body = next((body for end, body in sound_bodies(text).items() if path.endswith(end)), None) or copy.deepcopy(drawn)
    if drawn and chance.random() < 0.4:
        name = chance.choice(list(drawn))
        body[name] = drawn[name]
    elif found := list(places(body)):
        container, key = chance.choice(found)
        if isinstance(container, dict) and chance.random() < 0.15:
            container[text] = container.pop(key)
        else:
            container[key] = text
    return body


@schemathesis.hook
def before_call(_context, case, _kwargs):
    path, parameters, body = case.operation.path, case.path_parameters or {}, case.body
    # The choice follows from the request, so that a seed repeats it.
    draw = zlib.crc32(ascii((parameters, case.query, body)).encode())

    def real(kind):
        return KNOWN[kind][draw // 4 % len(KNOWN[kind])]

    # What is deleted is gone for the operations that follow, so only the kinds that have spares are.
    deleting = case.method == "DELETE"
    parts = path.split(":")[0].split("/")
    for before, part in zip(parts, parts[1:], strict=False):
        name, kind = part.strip("{}"), "sandbox" if part == "{session_id}" else IN_PATH.get(before)
        if name not in parameters or name == part or kind is None:
            continue
        if deleting and kind in ("run", "file", "key", "session"):
            parameters[name] = KNOWN[kind][0] if draw % 4 else parameters[name]
        elif draw % 4 and (not deleting or part != parts[-1]):
            parameters[name] = real(kind)
        # Revoking or suspending the key in use would turn every later request away at the door.
        if kind in ("key", "workspace") and str(parameters[name]).strip() in ("admin", "default"):
            parameters[name] = real(kind)
    if not isinstance(body, dict):
        return
    for name, kind in IN_BODY.items():
        if name in body and draw % 4:
            body[name] = real("chat" if path == "/v1/chat/completions" else kind)
    if draw // 64 % 2:
        body = case.body = nearly_sound(path, body, random.Random(draw))
    if path.startswith("/v1/sandbox"):
        for name in OUTWARD:
            body.pop(name, None)
    if path == "/v1/budgets" and body.get("key") in (None, "", "admin"):
        body["key"] = "spare"  # A budget for this key or its workspace would stop the model calls that follow.


@schemathesis.hook
def after_call(_context, case, response):
    if response.status_code == 200:
        with open("answered", "a", encoding="utf-8") as answered:
            print(case.operation.label, file=answered)
