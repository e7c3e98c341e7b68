# An agent that remembers its session's conversation, tool calls included.
#
#   export OPENAI_API_KEY=... HEADRACE_MODEL=openai/gpt-4o-mini
#   headrace chat examples/remember.yaml
name: remember
description: Answers with the last twenty messages in mind.
nodes:
  - {name: Start, start: {}}

  - name: Assistant
    agent:
      system_prompt: You are a helpful assistant. Use the calculator for arithmetic.
      tools: [{calculator: {}}]
      memory: {window: 20}

  - {name: Done, output: {}}
