kind: app
version: 0.3.0
app: {name: chat, mode: advanced-chat}
workflow:
  conversation_variables:
    - {name: said, value_type: 'array[string]', value: [hi]}
    - {name: points, value_type: number, value: 1}
    - {name: copy, value_type: number, value: 0}
  features: {sensitive_word_avoidance: {enabled: true}}
  graph:
    nodes:
      - id: start
        data: {title: start, type: start}
      - id: greet
        data: {title: greet, type: if-else, cases: [{case_id: 'true', conditions: [{variable_selector: [sys, dialogue_count], comparison_operator: '≤', value: '1'}]}]}
      - id: hello
        data: {title: hello, type: answer, answer: 'Hello {name}! '}
      - id: llm
        data: {title: llm, type: llm, model: {provider: tongyi, name: small, completion_params: {temperature: 0.2, presence_penalty: 0.5, top_k: 3}},
          memory: {window: {enabled: true, size: 1}, query_prompt_template: 'Q: {{#sys.query#}}'},
          prompt_config: {jinja2_variables: [{variable: said, value_selector: [conversation, said]}]},
          prompt_template: [{role: system, edition_type: jinja2, jinja2_text: 'So far: {{ said | join("+") }}'}]}
      - id: old
        data: {title: old, type: assigner, assigned_variable_selector: [conversation, said], input_variable_selector: [sys, query], write_mode: append}
      - id: new
        data: {title: new, type: assigner, version: '2', items: [{variable_selector: [conversation, points], operation: '+=', input_type: constant, value: 5},
          {variable_selector: [conversation, points], operation: '*=', input_type: constant, value: 2},
          {variable_selector: [conversation, copy], operation: 'over-write', input_type: variable, value: [conversation, points]}]}
      - id: say
        data: {title: say, type: answer, answer: '{{#llm.text#}} ({{#conversation.copy#}}, turn {{#sys.dialogue_count#}})'}
    edges:
      - {source: start, target: greet}
      - {source: greet, sourceHandle: 'true', target: hello}
      - {source: hello, target: llm}
      - {source: greet, sourceHandle: 'false', target: llm}
      - {source: llm, target: old}
      - {source: old, target: new}
      - {source: new, target: say}
