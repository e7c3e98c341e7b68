kind: app
version: 0.3.0
app: {name: branches, mode: workflow}
workflow:
  environment_variables: [{name: LIMIT, value_type: number, value: 100}]
  graph:
    nodes:
      - id: start
        data: {title: start, type: start, variables: [{variable: input, type: text-input, required: true, max_length: 20}, {variable: amount, type: number},
          {variable: tier, type: select, options: [basic, gold], default: basic}]}
      - id: check
        data: {title: check, type: if-else, cases: [
          {case_id: 'true', logical_operator: and, conditions: [{variable_selector: [start, amount], comparison_operator: '≥', value: '{{#env.LIMIT#}}'}, {variable_selector: [start, tier], comparison_operator: 'is not', value: 'gold'}]},
          {case_id: b7, logical_operator: or, conditions: [{variable_selector: [start, input], comparison_operator: 'start with', value: '!'}, {variable_selector: [start, input], comparison_operator: 'empty'}]}]}
      - id: old
        data: {title: old, type: if-else, logical_operator: and, conditions: [{variable_selector: [start, amount], comparison_operator: '=', value: '3'}]}
      - id: big
        data: {title: big, type: template-transform, template: '{{ input }} asks for {{ n }}{{ absent }}',
          variables: [{variable: input, value_selector: [start, input]}, {variable: n, value_selector: [start, amount]}]}
      - id: loud
        data: {title: loud, type: template-transform, template: ' loud',
          variables: []}
      - id: three
        data: {title: three, type: template-transform, template: 'three',
          variables: []}
      - id: any
        data: {title: any, type: variable-aggregator, output_type: string, variables: [[big, output], [loud, output], [three, output], [start, tier]]}
      - id: groups
        data: {title: groups, type: variable-aggregator, advanced_settings: {group_enabled: true, groups: [{group_name: G, variables: [[loud, output], [env, LIMIT]]}]}}
      - id: stray
        data: {title: stray, type: llm}
      - id: end
        data: {title: end, type: end, outputs: [{variable: text, value_selector: [any, output]},
          {variable: group, value_selector: [groups, G, output]}]}
    edges:
      - {source: start, target: check}
      - {source: check, sourceHandle: 'true', target: big}
      - {source: big, target: any}
      - {source: check, sourceHandle: 'b7', target: loud}
      - {source: loud, target: any}
      - {source: check, sourceHandle: 'false', target: old}
      - {source: old, sourceHandle: 'true', target: three}
      - {source: three, target: any}
      - {source: old, sourceHandle: 'false', target: any}
      - {source: any, target: groups}
      - {source: groups, target: end}
      - {source: check, sourceHandle: 'gone', target: stray}
