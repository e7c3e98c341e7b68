# An agent that looks an order up by itself, and refunds it only when a person agrees.
#
#   headrace run examples/orders.yaml "Order A-17 arrived broken. I want my money back."
#
# On a terminal you are asked at once. Otherwise the command exits with 4, and the run goes on after:
#
#   headrace approvals approve ID
name: orders
description: Answers questions about orders, and refunds them.
nodes:
  - {name: Start, start: {}}
  - name: Clerk
    agent:
      system_prompt: You help customers with their orders. Look an order up before you refund it.
      tools:
        # Any node kind is a tool. In a real flow these two would be http nodes.
        - name: get_order
          description: Look up one order.
          parameters: {type: object, required: [id], properties: {id: {type: string}}}
          transform:
            value: {id: "{args.id}", item: Teapot, paid: 28}

        - name: refund
          description: Pay an order's price back.
          requires_approval: true # The approver sees the arguments, and exactly those are used.
          expires_after: 3d
          parameters:
            type: object
            required: [id, amount]
            properties: {id: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
          transform:
            value: "Refunded {args.amount} for order {args.id}."
  - {name: Done, output: {}}
