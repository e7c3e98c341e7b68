# A model plans a tree of goals, and another reviews the results between batches of tasks.
#
#   headrace run examples/goals.yaml "Compare tea and coffee for an office"
name: goals
description: Works through a goal tree under review.
agents:
  - {name: researcher, description: Gathers facts., capabilities: [research], system_prompt: You list the facts that matter.}
  - {name: writer, description: Writes clear prose., capabilities: [writing, general], system_prompt: You write briefly.}
nodes:
  - {name: Start, start: {}}
  - {name: Plan, hierarchical_decomposer: {agents: [researcher, writer], max_depth: 2}}
  - {name: Work, collaboration_orchestrator: {agents: [researcher, writer], mode: supervisor}}
  - {name: Done, output: {}}
