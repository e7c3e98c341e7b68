# Checks a structured input, works on each item of a list, and calls a subflow.
# It needs no API key and no network.
#
#   headrace run examples/invoice.yaml --input-json \
#     '{"customer": "Ada", "lines": [{"name": "Tea", "price": 4, "quantity": 3}, {"name": "Pot", "price": 28, "quantity": 1}]}'
name: invoice
description: Adds up an order's lines, with tax.

# An input that does not fit is refused before anything runs. Defaults fill absent fields.
input_schema:
  type: object
  required: [customer, lines]
  properties:
    customer: {type: string}
    tax_percent: {type: number, default: 25}
    lines:
      type: array
      minItems: 1
      items:
        type: object
        required: [name, price, quantity]
        properties:
          name: {type: string}
          price: {type: number}
          quantity: {type: integer, minimum: 1}

nodes:
  - {name: Start, start: {}}

  # An iteration renders its template for each item, and joins the results.
  - name: Sum
    iteration:
      items: input.lines
      template: "{{ item.price }} * {{ item.quantity }}"
      separator: " + "

  # The calculator works out what arrives: "4 * 3 + 28 * 1".
  - {name: Net, calculator: {}}

  # A string that is exactly one reference keeps its type, so the subflow gets numbers.
  - name: Gross
    subflow:
      flow: add-tax
      input: {amount: "{Net.output}", percent: "{input.tax_percent}"}

  - name: Invoice
    transform:
      value: {customer: "{input.customer}", net: "{Net.output}", total: "{Gross.output}"}

  - {name: Done, output: {}}
---
# A file may hold several documents. The first flow is the one that runs.
name: add-tax
description: Adds a percentage to an amount.
nodes:
  - {name: Start, start: {}}
  - {name: Add, calculator: {expression: "{input.amount} * (100 + {input.percent}) / 100"}}
  - {name: Done, output: {}}
