# A model delegates to two agents, reviews what they bring, and writes the answer.
#
#   headrace run examples/supervisor.yaml "Compare tea and coffee for an office"
name: supervisor
description: Answers with the help of two workers.
agents:
  - {name: researcher, description: Gathers facts., capabilities: [research], system_prompt: You list the facts that matter.}
  - {name: writer, description: Writes clear prose., capabilities: [writing, general], system_prompt: You write briefly.}
nodes:
  - {name: Start, start: {}}
  - name: Lead
    supervisor:
      workers: [{agent: researcher}, {agent: writer, description: Turns facts into a paragraph.}]
      max_rounds: 3
  - {name: Done, output: {}}
