# An agent with the tools of an MCP server, each call of which a person approves.
#
#   headrace run examples/mcp.yaml --input-json '{"server": "https://mcp.example/mcp", "task": "What can you do?"}'
#
# Flows reach public addresses only. For a server on your own network, add --egress-allow HOST:PORT.
name: mcp
description: Carries out a task with the tools of an MCP server.
input_schema:
  type: object
  properties: {server: {type: string}, task: {type: string}}
  required: [server, task]
nodes:
  - {name: Start, start: {}}
  - name: Assistant
    agent:
      prompt: "{input.task}"
      tools:
        - mcp: {url: "{input.server}", prefix: remote_}
          timeout: 30s # For the listing, and for each call.
          requires_approval: true
          expires_after: 24h
  - {name: Done, output: {}}
