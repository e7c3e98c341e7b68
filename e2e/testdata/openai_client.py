"""Uses a gateway through the official OpenAI client: openai_client.py BASE_URL KEY CHECK=MODEL..."""

import sys

import openai

client = openai.OpenAI(base_url=sys.argv[1], api_key=sys.argv[2], max_retries=0)
create = client.chat.completions.create
QUESTION = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Weather?"}]
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}}]


def same(got, want):
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def failure(kind, call):
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")


def text(model):
    whole = create(model=model, messages=QUESTION)
    same((whole.model, whole.choices[0].message.content, whole.choices[0].finish_reason), (model, "It is ☀ today", "stop"))
    same((whole.usage.prompt_tokens, whole.usage.completion_tokens), (7, 4))
    *chunks, last = create(model=model, messages=QUESTION, stream=True, stream_options={"include_usage": True})
    same([chunk.choices[0].delta.content for chunk in chunks], ["It ", "is ", "☀ ", "today", None])
    same((chunks[-1].choices[0].finish_reason, last.choices, last.usage.total_tokens), ("stop", [], 11))


def tools(model):
    def whole(messages):
        return create(model=model, messages=messages, tools=TOOLS).choices[0]

    def streamed(messages):
        with client.chat.completions.stream(model=model, messages=messages, tools=TOOLS) as stream:
            return stream.get_final_completion().choices[0]

    def standard_fields(message):
        calls = [{"id": c.id, "type": c.type, "function": {"name": c.function.name, "arguments": c.function.arguments}} for c in message.tool_calls]
        return {"role": message.role, "content": message.content, "tool_calls": calls}

    for ask, keep in (whole, lambda message: message), (streamed, lambda message: message), (streamed, standard_fields):
        first = ask(QUESTION)
        calls = first.message.tool_calls
        same((first.finish_reason, [c.function.arguments for c in calls]), ("tool_calls", ['{"city":"Oslo"}', '{"city":"Rome"}']))
        results = [{"role": "tool", "tool_call_id": c.id, "content": weather} for c, weather in zip(calls, ["cold", "warm"], strict=True)]
        same(ask([*QUESTION, keep(first.message), *results]).message.content, "Go to Rome")


def embeddings(model):
    for encoding in {}, {"encoding_format": "float"}:  # The client asks for base64 unless told otherwise.
        data = client.embeddings.create(model=model, input=["a", "bc"], dimensions=3, **encoding).data
        same([item.embedding for item in data], [[1, 97, 1], [2, 98, 1]])


def models(model):
    listed = [m.id for m in client.models.list() if m.owned_by == model.split("/")[0]]
    same(client.models.retrieve(listed[0]).id, listed[0])
    same(failure(openai.NotFoundError, lambda: client.models.retrieve(model + "-gone")).code, "model_not_found")


def refusals(model):
    same(failure(openai.BadRequestError, lambda: create(model=model, messages=QUESTION, n=2)).param, "n")
    same(failure(openai.NotFoundError, lambda: create(model="nowhere/x", messages=QUESTION, stream=True)).code, "model_not_found")
    same(failure(openai.AuthenticationError, client.with_options(api_key="wrong").models.list).code, "invalid_api_key")


def limited(model):
    error = failure(openai.RateLimitError, lambda: create(model=model, messages=QUESTION))
    same((error.code, error.response.headers["retry-after"]), ("rate_limit_exceeded", "3600"))


def spent(model):
    patient = client.with_options(max_retries=2)
    error = failure(openai.RateLimitError, lambda: patient.chat.completions.create(model=model, messages=QUESTION))
    same((error.code, error.request.headers["x-stainless-retry-count"]), ("insufficient_quota", "0"))


def cut(model):
    stream = create(model=model, messages=QUESTION, stream=True)
    same(next(stream).choices[0].delta.content, "Half ")
    same(failure(openai.APIError, lambda: list(stream)).code, "model_interrupted")


for argument in sys.argv[3:]:
    print(argument, flush=True)
    check, model = argument.split("=", 1)
    globals()[check](model)
