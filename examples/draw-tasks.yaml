# Draws a plan. After a decomposer or an orchestrator, task_visualization needs no task_graph.
#
#   headrace run examples/draw-tasks.yaml --input-json '{"tasks": [{"id": "a", "title": "Boil"}, {"id": "b", "title": "Pour", "depends_on": ["a"]}]}'
name: draw-tasks
description: Gives a task graph or a goal tree as a Markdown page with a diagram.
nodes:
  - {name: Start, start: {}}
  - {name: Table, task_visualization: {task_graph: input}}
  - {name: Chart, task_visualization: {task_graph: input, output_format: mermaid}}
  - name: Page
    transform: {template: "{{ Table_output }}\n\n```mermaid\n{{ Chart_output }}\n```"}
  - {name: Done, output: {}}
