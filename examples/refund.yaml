# Waits for a person, for days if need be. It needs no API key and no network.
#
#   headrace run examples/refund.yaml --input-json '{"order": "A-17", "amount": 250}'
#
# On a terminal you are asked at once. Otherwise the command exits with 4, and the run goes on after:
#
#   headrace approvals approve ID --data '{"amount": 200}' --note "Less the shipping"
name: refund
description: Grants small refunds, and asks about large ones.
input_schema:
  type: object
  required: [order, amount]
  properties:
    order: {type: string}
    amount: {type: number, exclusiveMinimum: 0}

nodes:
  - {name: Start, start: {}}
  - {name: Is large, condition: {key: input.amount, operator: greater_than, value: "100"}}

  # A waiting run is only a record in the database, so it outlasts any restart.
  - name: Review
    approval:
      message: "Refund {input.amount} for order {input.order}?"
      expires_after: 3d # Then it counts as rejected.
      form:
        type: object
        required: [amount]
        properties:
          amount: {type: number, exclusiveMinimum: 0, description: The amount to refund}

  # In a template, Review.data is spelled Review_data. It is undefined if Review was skipped.
  - name: Granted
    transform:
      template: "Refunded {{ (Review_data | default(input)).amount }} for order {{ input.order }}."

  - name: Declined
    transform:
      template: "No refund for order {{ input.order }}: {{ Review_note | default('no reason given', true) }}"

  - {name: Done, output: {}}

edges:
  - {from: Start, to: Is large}
  - {from: Is large, port: "false", to: Granted}
  - {from: Is large, port: "true", to: Review}
  - {from: Review, port: approve, to: Granted}
  - {from: Review, port: reject, to: Declined}
  - {from: Granted, to: Done}
  - {from: Declined, to: Done}
