"""LangGraph's prebuilt agent with PostgreSQL checkpoints, as a peer for Headrace's benchmarks.

It drives itself as scripts/load does, and prints the same JSON. `scripts/setup-servers.sh langgraph` installs it.
"""

import argparse
import asyncio
import json
import math
import os
import time
import uuid

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")

import uvloop
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool


@tool
async def calculator(expression: str) -> str:
    """Works out a sum."""
    return str(sum(int(term) for term in expression.split("+")))


async def drive(callers, seconds, once):
    latencies, start = [], time.perf_counter()

    async def caller():
        while (began := time.perf_counter()) - start < seconds:
            await once()
            latencies.append((time.perf_counter() - began) * 1e3)

    await asyncio.gather(*(caller() for _ in range(callers)))
    elapsed = time.perf_counter() - start
    latencies.sort()
    p50, p99 = (latencies[math.ceil(len(latencies) * share) - 1] for share in (0.5, 0.99))
    return {"runs": len(latencies), "seconds": elapsed, "p50_ms": p50, "p99_ms": p99}


async def main(args):
    settings = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(args.database_url, max_size=16, kwargs=settings, open=False) as pool:
        checkpoints = AsyncPostgresSaver(pool)
        await checkpoints.setup()
        model = ChatOpenAI(model=args.model, base_url=args.mock_url + "/v1", api_key="mock")
        agent = create_agent(model, [calculator], checkpointer=checkpoints)

        async def once():
            state = await agent.ainvoke({"messages": [("user", args.input)]}, {"configurable": {"thread_id": uuid.uuid4().hex}})
            if state["messages"][-1].content != args.want:
                raise RuntimeError(f"a run gave {state['messages'][-1]!r}")

        await drive(args.callers, args.warmup, once)
        print(json.dumps(await drive(args.callers, args.duration, once)))


parser = argparse.ArgumentParser(description=__doc__)
for name in ("database-url", "mock-url", "model", "input", "want"):
    parser.add_argument("-" + name, required=True)
parser.add_argument("-callers", type=int, required=True)
for name in ("warmup", "duration"):
    parser.add_argument("-" + name, type=float, required=True, help="in seconds")
uvloop.run(main(parser.parse_args()))
