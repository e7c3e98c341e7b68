# A cycle: one model call writes, another criticises, until the critic is content.
#
#   export OPENAI_API_KEY=... HEADRACE_MODEL=openai/gpt-4o-mini
#   headrace run examples/revise.yaml "a kettle that boils in 30 seconds"
name: revise
description: Writes a slogan and improves it, in at most three drafts.
nodes:
  - {name: Start, start: {}}

  # In a cycle, a node reads itself and later nodes as they stood after the previous pass.
  # In the first pass they are empty.
  - name: Draft
    model:
      prompt: |
        Write a slogan for {input}. Reply with the slogan alone.
        Your last draft, if any: {Draft.response}
        What the editor said of it: {Critic.response}

  - name: Critic
    model:
      system_prompt: You edit slogans. Reply APPROVED if this one is good. If not, say what to change.

  # On its third pass this takes the port that leaves the cycle, whatever the critic said.
  - name: Good enough
    if_else:
      operator: starts_with
      match_text: approved
      max_iterations: 3
      message: "{Draft.response}"

  - {name: Done, output: {}}

edges:
  - {from: Start, to: Draft}
  - {from: Draft, to: Critic}
  - {from: Critic, to: Good enough}
  - {from: Good enough, port: "false", to: Draft} # The edge back makes the cycle.
  - {from: Good enough, port: "true", to: Done}
