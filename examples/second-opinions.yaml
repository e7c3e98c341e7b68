# Asks two questions in parallel, and joins the answers into a structured verdict.
#
#   export OPENAI_API_KEY=... HEADRACE_MODEL=openai/gpt-4o-mini
#   headrace run examples/second-opinions.yaml "Move our nightly jobs to spot instances"
name: second-opinions
description: Weighs a proposal from both sides.
nodes:
  - {name: Start, start: {}}

  # Both are ready once Start has run, so they run at the same time.
  - {name: For, model: {prompt: "Give the two best reasons for this proposal: {input}"}}
  - {name: Against, model: {prompt: "Give the two best reasons against this proposal: {input}"}}

  # A node waits for all its incoming edges. With output_fields, it passes on an object of that shape.
  - name: Verdict
    model:
      prompt: |
        Proposal: {input}
        For: {For.response}
        Against: {Against.response}
        Should we do it?
      output_fields:
        - {name: go_ahead, type: boolean}
        - {name: reason, description: One sentence}

  - {name: Done, output: {}}

edges:
  - {from: Start, to: For}
  - {from: Start, to: Against}
  - {from: For, to: Verdict}
  - {from: Against, to: Verdict}
  - {from: Verdict, to: Done}
