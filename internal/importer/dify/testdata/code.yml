kind: app
version: 0.3.0
app: {name: code, mode: workflow}
workflow:
  graph:
    nodes:
      - id: start
        data: {title: start, type: start, variables: [{variable: text, type: paragraph, required: true}]}
      - id: split
        data: {title: split, type: code, code_language: python3, variables: [{variable: text, value_selector: [start, text]}],
          code: "def main(text):\n    return {'rows': json.loads(text)}\n", outputs: {rows: {type: 'array[object]'}},
          error_strategy: default-value, default_value: [{key: rows, type: 'array[object]', value: '[{"tags": ["spare"]}]'}]}
      - id: each
        data: {title: each, type: iteration, iterator_selector: [split, rows], output_selector: [tags, result], start_node_id: tags}
      - id: tags
        parentId: each
        data: {title: tags, type: code, code_language: python3, variables: [{variable: row, value_selector: [each, item]}],
          code: "def main(row):\n    return {'result': row['tags']}\n", outputs: {result: {type: 'array[string]'}}}
      - id: end
        data: {title: end, type: end, outputs: [{variable: tags, value_selector: [each, output]}]}
    edges:
      - {source: start, target: split}
      - {source: split, target: each}
      - {source: each, target: end}
