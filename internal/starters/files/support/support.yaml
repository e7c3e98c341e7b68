name: support
description: Answers questions about orders, and refunds them once a person agrees.
nodes:
  - {name: Start, start: {}}
  - name: Hide personal data # The model never sees an e-mail address or a card number.
    guardrail: {policies: [pii]}
  - name: Agent
    agent:
      system_prompt: You help the customers of a bicycle shop. Look an order up before you refund it, and never refund more than was paid.
      memory: {window: 20} # Runs with the same --session share the conversation.
      tools:
        - name: get_order
          description: Look up one order.
          parameters: {type: object, required: [id], properties: {id: {type: string}}}
          # Sample data. For your own shop: http: {connection: shop, url: "/orders/{args.id}"}
          transform:
            template: >-
              {{ {"A-17": "A-17: a bell, delivered, 12 euros paid",
              "B-42": "B-42: a lamp, on its way, 35 euros paid"}.get(args.id, "There is no such order.") }}
        - name: refund
          description: Pay money back for an order.
          requires_approval: true # The approver sees the arguments, and exactly those are used.
          expires_after: 3d
          parameters:
            type: object
            required: [id, euros]
            properties: {id: {type: string}, euros: {type: number, exclusiveMinimum: 0}}
          transform: {value: "Refunded {args.euros} euros for {args.id}."}
  - {name: Done, output: {}}
