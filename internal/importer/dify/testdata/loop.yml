kind: app
version: 0.3.0
app: {name: loop, mode: advanced-chat}
workflow:
  graph:
    nodes:
      - id: start
        data: {title: start, type: start}
      - id: count
        data: {title: count, type: loop, loop_count: 4, start_node_id: mark, logical_operator: and, break_conditions: [{variable_selector: [count, n], comparison_operator: '>', value: '{{#sys.query#}}'}],
          loop_variables: [{label: n, var_type: number, value_type: constant, value: '1'}]}
      - id: mark
        parentId: count
        data: {title: mark, type: loop-start}
      - id: double
        parentId: count
        data: {title: double, type: assigner, version: '2', items: [{variable_selector: [count, n], operation: '*=', input_type: constant, value: 2}]}
      - id: tell
        parentId: count
        data: {title: tell, type: answer, answer: '{{#count.n#}},'}
      - id: seven
        parentId: count
        data: {title: seven, type: if-else, cases: [{case_id: 'true', conditions: [{variable_selector: [sys, query], comparison_operator: 'is', value: '7'}]}]}
      - id: quit
        parentId: count
        data: {title: quit, type: loop-end}
      - id: again
        data: {title: again, type: loop, loop_count: 5, start_node_id: echo, break_conditions: [{variable_selector: [echo, output], comparison_operator: 'not empty'}]}
      - id: echo
        parentId: again
        data: {title: echo, type: template-transform, template: 'once',
          variables: []}
      - id: dot
        parentId: again
        data: {title: dot, type: answer, answer: .}
      - id: last
        data: {title: last, type: answer, answer: ' ends at {{#count.n#}}'}
    edges:
      - {source: start, target: count}
      - {source: count, target: again}
      - {source: again, target: last}
      - {source: mark, target: double}
      - {source: double, target: tell}
      - {source: tell, target: seven}
      - {source: seven, sourceHandle: 'true', target: quit}
      - {source: echo, target: dot}
