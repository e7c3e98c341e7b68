# The smallest useful flow. It needs no API key and no network.
#
#   headrace run examples/hello.yaml Ada
#
# Without edges, the nodes run one after another.
name: hello
description: Greets whoever the input names.
nodes:
  - {name: Start, start: {}}

  # A template is Jinja2. `input` is the run's input, in every node.
  - name: Greet
    transform:
      template: "Hello, {{ input | default('world', true) }}!"

  # What reaches an output node is the run's answer.
  - {name: Done, output: {}}
