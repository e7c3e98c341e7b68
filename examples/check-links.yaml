# Loops over a list with HTTP calls, retries, and a branch for failures.
#
#   headrace run examples/check-links.yaml --input-json '["https://go.dev", "https://go.dev/no-such-page"]'
#
# Flows reach public addresses only. For one on your own network, add --egress-allow HOST:PORT.
name: check-links
description: Reports which of some addresses answer.
input_schema: {type: array, items: {type: string}}
nodes:
  - {name: Start, start: {}}

  # The loop runs everything behind its port `item` once for each address, four at a time.
  - {name: Each, loop: {concurrency: 4}}

  # Any node can have these error settings. `branch` adds the port `error`.
  - name: Fetch
    http: {url: "{Each.item}"}
    timeout: 10s
    max_retries: 1
    retry_interval: 500ms
    on_error: branch

  - {name: Up, transform: {template: "up    {{ Each_item }}"}}
  - {name: Down, transform: {template: "down  {{ Each_item }}: {{ Fetch_error }}"}}

  # The results keep the order of the input, whichever finished first.
  - {name: Report, transform: {template: "{{ Each_results | join('\\n') }}"}}
  - {name: Done, output: {}}

edges:
  - {from: Start, to: Each}
  - {from: Each, port: item, to: Fetch}
  - {from: Fetch, to: Up}
  - {from: Fetch, port: error, to: Down}
  - {from: Up, to: Each} # What comes back to the loop is that item's result.
  - {from: Down, to: Each}
  - {from: Each, port: done, to: Report}
  - {from: Report, to: Done}
