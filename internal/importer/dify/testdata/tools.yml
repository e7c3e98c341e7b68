kind: app
version: 0.3.0
app: {name: tools, mode: advanced-chat}
workflow:
  graph:
    nodes:
      - id: start
        data: {title: start, type: start, variables: [{variable: paper, type: file, required: true}]}
      - id: sort
        data: {title: sort, type: question-classifier, model: {provider: langgenius/openai/openai, name: small}, query_variable_selector: [sys, query], instruction: 'Mind {{#sys.conversation_id#}}',
          classes: [{id: '1', name: Research}, {id: '2', name: Payments}, {id: '3', name: Files}, {id: '4', name: Sums}]}
      - id: now
        data: {title: now, type: tool, provider_id: time, tool_name: current_time, tool_configurations: {format: '%Y|%I %p', timezone: UTC}}
      - id: search
        data: {title: search, type: tool, provider_id: langgenius/tavily/tavily, tool_name: tavily_search, tool_parameters: {query: {type: variable, value: [sys, query]}}}
      - id: page
        data: {title: page, type: tool, provider_id: webscraper, tool_name: webscraper, tool_parameters: {url: {type: mixed, value: 'https://news.example/today'}}}
      - id: docs
        data: {title: docs, type: knowledge-retrieval, dataset_ids: [a1], query_variable_selector: [sys, query], multiple_retrieval_config: {top_k: 2}}
      - id: llm
        data: {title: llm, type: llm, model: {provider: langgenius/openai/openai, name: small}, context: {enabled: true, variable_selector: [docs, result]},
          structured_output_enabled: true, structured_output: {schema: {type: object, properties: {verdict: {type: string}}}},
          prompt_template: [{role: user, text: '{{#now.text#}} / {{#search.text#}} / {{#page.text#}} / {{#context#}} / {{#docs.result#}}'}]}
      - id: found
        data: {title: found, type: answer, answer: '{{#sort.class_name#}}: {{#llm.structured_output.verdict#}}'}
      - id: pay
        data: {title: pay, type: tool, provider_id: acme/till/till, tool_name: charge}
      - id: paid
        data: {title: paid, type: answer, answer: '{{#pay.text#}}'}
      - id: has
        data: {title: has, type: if-else, cases: [{case_id: 'true', conditions: [{variable_selector: [sys, files], comparison_operator: contains,
          sub_variable_condition: {conditions: [{key: extension, comparison_operator: is, value: txt}, {key: type, comparison_operator: in, value: [document]}]}}]}]}
      - id: read
        data: {title: read, type: document-extractor, variable_selector: [start, paper]}
      - id: shown
        data: {title: shown, type: answer, answer: '{{#start.paper.name#}}: {{#read.text#}}'}
      - id: agent
        data: {title: agent, type: agent, agent_strategy_name: function_calling, agent_parameters: {
          model: {type: constant, value: {provider: openai, model: small}}, query: {type: constant, value: '{{#sys.query#}}'},
          tools: {type: constant, value: [{provider_name: maths, tool_name: eval_expression, parameters: {expression: {auto: 1}}},
          {provider_name: acme/till/till, tool_name: charge}, {provider_name: acme/till/till, tool_name: refund, enabled: false}]}}}
      - id: summed
        data: {title: summed, type: answer, answer: '{{#agent.text#}}'}
    edges:
      - {source: start, target: sort}
      - {source: sort, sourceHandle: '1', target: now}
      - {source: now, target: search}
      - {source: search, target: page}
      - {source: page, target: docs}
      - {source: docs, target: llm}
      - {source: llm, target: found}
      - {source: sort, sourceHandle: '2', target: pay}
      - {source: pay, target: paid}
      - {source: sort, sourceHandle: '3', target: has}
      - {source: has, sourceHandle: 'true', target: read}
      - {source: read, target: shown}
      - {source: sort, sourceHandle: '4', target: agent}
      - {source: agent, target: summed}
