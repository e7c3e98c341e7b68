- name: all and any nest, and an earlier clause guards a later one
  input: {note: fine, amount: 500.0}
  flow: |
    name: t
    nodes:
      - {name: Start, start: {}}
      - name: C
        condition:
          any:
            - {key: input.note, operator: starts_with, value: URGENT, ignore_case: true}
            - {key: input.amount, all: [{operator: is_not_null}, {operator: greater_or_equal, value: 500}]}
      - {name: Review, transform: {template: review}}
      - {name: Accept, transform: {template: accept}}
      - {name: Out, output: {}}
    edges: [{from: Start, to: C}, {from: C, port: true, to: Review}, {from: C, port: false, to: Accept}, {from: Review, to: Out}, {from: Accept, to: Out}]
  expect: {output: review}
  then:
    - {input: {note: fine}, expect: {output: accept}}
    - {input: {note: urgent, amount: lots}, expect: {output: review}}
    - {input: {note: fine, amount: lots}, expect: {state: FAILED, reason: BAD_COMPARISON}}

- name: routes and filters take clauses
  input: {least: 2, rows: [{n: 1, tag: a}, {n: 2, tag: a}, {n: 3, tag: b}, {n: 4, tag: c}]}
  flow: |
    name: t
    nodes:
      - {name: Start, start: {}}
      - name: R
        router:
          routes:
            - {name: none, key: input.rows, operator: is_empty}
            - {name: some, all: [{key: input.least, operator: number_equals, value: "2.0"}, {key: input.rows, operator: is_not_null}]}
      - name: F
        filter:
          items: input.rows
          all: [{field: n, operator: greater_or_equal, value: "{input.least}"}, {field: tag, any: [{value: a}, {value: c}]}]
      - {name: Out, output: {}}
    edges: [{from: Start, to: R}, {from: R, port: some, to: F}, {from: F, to: Out}]
  expect: {output: [{n: 2, tag: a}, {n: 4, tag: c}]}

- name: an unsupported node has any port and key, and fails only when reached
  input: skip
  flow: |
    name: t
    nodes:
      - {name: Start, start: {}}
      - {name: C, condition: {value: skip}}
      - {name: Pay now, unsupported: {reason: Needs the billing API}}
      - {name: T, transform: {template: "[{{ Pay_now_receipt }}]"}}
      - {name: U, transform: {value: "{T.output}{Pay now.total}!"}}
      - {name: Out, output: {}}
    edges: [{from: Start, to: C}, {from: C, port: true, to: T}, {from: C, port: false, to: Pay now}, {from: Pay now, port: paid, to: T}, {from: T, to: U}, {from: U, to: Out}]
  expect: {output: "[]!"}
  then:
    - {input: pay, expect: {state: FAILED, reason: UNSUPPORTED}}

- name: an unsupported tool tells the model its reason
  model: [{tools: [[pay, {}]]}, {text: sorry}]
  flow: |
    name: t
    nodes:
      - {name: Start, start: {}}
      - {name: A, agent: {prompt: pay, tools: [{name: pay, unsupported: {reason: Needs the billing API}}]}}
      - {name: Out, output: {}}
  expect: {output: sorry, sent: {1: [Needs the billing API]}}

- name: session defaults are read and appended to, with a session and without
  input: a
  flow: |
    name: t
    nodes:
      - {name: Start, start: {}}
      - {name: Kept, subflow: {flow: notes, input: "{input}"}}
      - {name: Alone, subflow: {flow: notes, input: "{input}", session_id: ""}}
      - {name: Both, transform: {value: ["{Kept.output}", "{Alone.output}"]}}
      - {name: Out, output: {}}
    ---
    name: notes
    session_defaults: {notes: [first], mood: calm}
    nodes:
      - {name: Start, start: {}}
      - {name: S, set: {mode: append, values: {notes: "{input}"}}}
      - {name: T, transform: {template: "{{ session.mood }}: {{ session.notes | join(',') }}"}}
      - {name: Out, output: {}}
  expect: {output: ["calm: first,a", "calm: first,a"]}
  then:
    - {input: b, expect: {output: ["calm: first,a,b", "calm: first,b"]}}

- name: a model is given a history, and a router its instructions
  input: [{role: user, text: my name is Ada}, {role: assistant, text: noted}]
  model: [{text: '{"route": "a"}'}, {text: Ada}]
  flow: |
    name: t
    nodes:
      - {name: Start, start: {}}
      - {name: R, router: {mode: model, instructions: "Prefer a for {input.0.role}", routes: [{name: a}]}}
      - {name: M, model: {history: input, prompt: "who am I?"}}
      - {name: Out, output: {}}
    edges: [{from: Start, to: R}, {from: R, port: a, to: M}, {from: M, to: Out}]
  expect: {output: Ada, sent: {0: [Prefer a for user], 1: [my name is Ada, noted, "who am I?"]}}
