name: extract
description: Turns each line of a text into the fields of an order.
nodes:
  - {name: Start, start: {}}
  - name: Each line
    loop: {items: input, concurrency: 4, on_item_error: continue} # One bad line does not lose the others.
  - name: Extract
    model:
      system_prompt: Extract the order from the message.
      output_schema: # An answer that misses this is repaired once, and then fails its line.
        type: object
        required: [product, quantity, urgent]
        properties:
          product: {type: string}
          quantity: {type: integer, minimum: 1}
          urgent: {type: boolean}
    max_retries: 1
  - name: Report
    transform:
      value: {orders: "{Each line.results}", failures: "{Each line.failures}"}
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Each line}
  - {from: Each line, port: item, to: Extract}
  - {from: Extract, to: Each line}
  - {from: Each line, port: done, to: Report}
  - {from: Report, to: Done}
