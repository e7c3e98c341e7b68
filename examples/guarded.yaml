# A support agent behind guardrails. The model never sees an e-mail address or a card number, and an answer that
# names the unreleased product never leaves.
#
#   export OPENAI_API_KEY=... HEADRACE_MODEL=openai/gpt-4o-mini
#   headrace run examples/guarded.yaml "I am ana@example.org. Where is my order?"
name: guarded
description: Answers customers, with their personal data masked.
nodes:
  - {name: Start, start: {}}

  - name: Screen
    guardrail:
      policies: [pii, secrets]
      blocked_message: Please do not send keys or passwords.

  - name: Assistant
    agent:
      system_prompt: You answer the customers of a tea shop, in two sentences at most.
      guardrails: [pii, house]

  - {name: Done, output: {}}
---
kind: guardrail
name: house
rules:
  - words: {list: [project falcon]}
  - prompt_injection: {}
