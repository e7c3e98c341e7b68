name: conformance-client
description: Lists a server's tools, and makes the calls that it is given, or else calls each tool.
nodes:
  - {name: Start, start: {}}
  - {name: List, mcp: {url: "{input.url}"}}
  - name: Plan
    transform:
      parse_json: true
      template: >-
        {% if input.context and input.context.toolCalls %}{{ input.context.toolCalls | tojson }}{% else %}
        [{% for tool in List_tools %}{"name": {{ tool.name | tojson }}, "arguments":
        {% if tool.name == "add_numbers" %}{"a": 2, "b": 3}
        {% elif "schema" in (tool.input_schema.properties or {}) %}{"schema": {{ List_tools[0].input_schema | tojson }}}
        {% else %}{}{% endif %}}{{ "" if loop.last else "," }}{% endfor %}]{% endif %}
  - {name: Each, loop: {}}
  - {name: Call, mcp: {url: "{input.url}", tool: "{Each.item.name}", arguments: "{Each.item.arguments}"}, on_error: skip}
  - {name: Done, output: {}}
edges:
  - {from: Start, to: List}
  - {from: List, to: Plan}
  - {from: Plan, to: Each}
  - {from: Each, port: item, to: Call}
  - {from: Call, to: Each}
  - {from: Each, port: done, to: Done}
