# An agent that searches the web. It needs a connection called `search`, which docs/mcp.md shows how to make.
#
#   headrace run examples/research.yaml "What is a headrace?"
name: research
description: Answers a question from the web, with its sources.
nodes:
  - {name: Start, start: {}}
  - name: Researcher
    agent:
      system_prompt: Search before you answer, and give the address of each page that you rely on.
      tools:
        - web_search: {connection: search, max_results: 3} # The model writes the query.
  - {name: Done, output: {}}
