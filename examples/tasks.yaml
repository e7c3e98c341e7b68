# A model plans tasks, and each starts as soon as those that it depends on have succeeded.
#
#   headrace run examples/tasks.yaml "Compare tea and coffee for an office"
name: tasks
description: Plans a request and carries it out.
agents:
  - {name: researcher, description: Gathers facts., capabilities: [research], system_prompt: You list the facts that matter.}
  - {name: writer, description: Writes clear prose., capabilities: [writing, general], system_prompt: You write briefly.}
nodes:
  - {name: Start, start: {}}
  - {name: Plan, task_decomposer: {agents: [researcher, writer]}}
  - {name: Work, task_orchestrator: {agents: [researcher, writer], task_retries: 1, task_timeout: 60s}}
  - {name: Done, output: {}}
