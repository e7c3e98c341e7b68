kind: app
version: 0.3.0
app: {name: lists, mode: workflow}
workflow:
  graph:
    nodes:
      - id: start
        data: {title: start, type: start, variables: [{variable: text, type: paragraph, required: true}]}
      - id: find
        data: {title: find, type: parameter-extractor, model: {provider: langgenius/openai/openai, name: small}, query: [start, text], parameters: [{name: numbers, type: 'array[number]'}]}
      - id: pick
        data: {title: pick, type: list-operator, variable: [find, numbers], filter_by: {enabled: true, conditions: [{comparison_operator: '<', value: '10'}]},
          order_by: {enabled: true, value: desc}, limit: {enabled: true, size: 3}}
      - id: each
        data: {title: each, type: iteration, iterator_selector: [pick, result], output_selector: [share, output], start_node_id: mark,
          is_parallel: true, error_handle_mode: continue-on-error}
      - id: mark
        parentId: each
        data: {title: mark, type: iteration-start}
      - id: share
        parentId: each
        data: {title: share, type: template-transform, template: '{{ i }}:{{ 12 // n }}',
          variables: [{variable: i, value_selector: [each, index]}, {variable: n, value_selector: [each, item]}]}
      - id: end
        data: {title: end, type: end, outputs: [{variable: shares, value_selector: [each, output]},
          {variable: first, value_selector: [pick, first_record]},
          {variable: ok, value_selector: [find, __is_success]}]}
    edges:
      - {source: start, target: find}
      - {source: find, target: pick}
      - {source: pick, target: each}
      - {source: each, target: end}
      - {source: mark, target: share}
