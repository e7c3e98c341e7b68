tests:
  - name: refunds once a person agrees
    input: The bell of order A-17 arrived broken.
    stand_ins:
      Agent: # The model's replies, in turn. The tools really run.
        - tool_calls: [{name: get_order, arguments: {id: A-17}}]
        - tool_calls: [{name: refund, arguments: {id: A-17, euros: 12}}]
        - reply: I have refunded 12 euros.
    decisions:
      Agent/refund: approve
    expect:
      tool_calls:
        - {name: get_order, arguments: {id: A-17}}
        - {name: refund, arguments: {euros: 12}}
      nodes:
        Agent/get_order: {output: {contains: 12 euros paid}}

  - name: pays nothing before the decision
    input: Refund order A-17.
    stand_ins:
      Agent: {tool_calls: [{name: refund, arguments: {id: A-17, euros: 12}}]}
    expect:
      state: waiting
      not_run: [Agent/refund]

  - name: tells the model why a refund was rejected
    input: Refund order B-42.
    stand_ins:
      Agent:
        - tool_calls: [{name: refund, arguments: {id: B-42, euros: 35}}]
        - reply: Your lamp is still on its way.
    decisions:
      Agent/refund: {decision: reject, note: It has not arrived yet.}
    expect:
      tool_calls: []
      nodes:
        Agent: {request: {contains: It has not arrived yet.}}

  - name: hides e-mail addresses, and remembers the conversation
    input: I am kim@example.com, and my order is B-42.
    stand_ins:
      Agent: {reply: How can I help?}
    then:
      - input: Where is it?
        stand_ins:
          Agent: {reply: It is on its way.}
        expect:
          nodes:
            Agent: {request: {contains: [B-42, <EMAIL_ADDRESS>], not_contains: kim@example.com}}
