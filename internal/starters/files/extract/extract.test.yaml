tests:
  - name: gives an order for each line
    input: |
      Two bells, please.
      We need 12 inner tubes by tomorrow!
    stand_ins:
      Extract: # One reply for each line, in order.
        - reply: {product: bell, quantity: 2, urgent: false}
        - reply: {product: inner tube, quantity: 12, urgent: true}
    expect:
      output:
        orders: [{product: bell, quantity: 2}, {quantity: 12, urgent: true}]
        failures: []

  - name: has an answer repaired that misses the schema
    input: A few lamps.
    stand_ins:
      Extract:
        - reply: {product: lamp, quantity: a few, urgent: false}
        - reply: {product: lamp, quantity: 3, urgent: false}
    expect:
      output: {orders: [{quantity: 3}]}

  - name: lists a line that keeps failing, and goes on
    input: |
      One saddle.
      Four pumps.
    stand_ins:
      Extract:
        - fail: the provider is down
        - fail: the provider is still down # The retry.
        - reply: {product: pump, quantity: 4, urgent: false}
    expect:
      output:
        orders: [{product: pump}]
        failures: [{index: 0, item: One saddle.}]
