# Remembers a conversation. Runs with the same session share their session variables.
#
#   export OPENAI_API_KEY=... HEADRACE_MODEL=openai/gpt-4o-mini
#   headrace run examples/chat.yaml "My name is Ada" --session demo
#   headrace run examples/chat.yaml "What is my name?" --session demo
name: chat
description: Answers with the last ten turns in mind.
nodes:
  - {name: Start, start: {}}

  - name: Recall
    transform:
      template: |
        {% for turn in (session.turns or [])[-10:] -%}
        User: {{ turn.question }}
        You: {{ turn.answer }}
        {% endfor %}

  - name: Answer
    model:
      system_prompt: |
        You are a helpful assistant. The conversation so far:
        {Recall.output}
      prompt: "{input}"

  # `set` passes on what arrived, so the model's answer is still the output.
  - name: Remember
    set:
      mode: append
      values:
        turns: {question: "{input}", answer: "{Answer.response}"}

  - {name: Done, output: {}}
