kind: app
version: 0.3.0
app: {name: http, mode: workflow}
workflow:
  environment_variables:
    - {name: BASE, value_type: string, value: 'https://shop.example/v1'}
    - {name: SHOP, value_type: secret, value: the-shops-secret}
  graph:
    nodes:
      - id: start
        data: {title: start, type: start, variables: [{variable: path, type: text-input, required: true}, {variable: note, type: text-input}, {variable: n, type: number}]}
      - id: post
        data: {title: post, type: http-request, method: post, url: '{{#env.BASE#}}/orders', params: 'q:{{#start.note#}}', headers: 'X-Note:{{#start.note#}}',
          authorization: {type: api-key, config: {type: bearer, api_key: '{{#env.SHOP#}}'}},
          body: {type: json, data: [{type: text, value: '{"note": "{{#start.note#}}", "n": {{#start.n#}}, "text": "{{#start.n#}}"}'}]}}
      - id: form
        data: {title: form, type: http-request, method: put, url: 'https://shop.example/form', headers: 'X-Api-Key:pasted-key-value',
          body: {type: x-www-form-urlencoded, data: 'a:{{#start.note#}}'}}
      - id: down
        data: {title: down, type: http-request, method: get, url: 'https://shop.example/down', error_strategy: fail-branch,
          retry_config: {retry_enabled: true, max_retries: 2, retry_interval: 1}}
      - id: sorry
        data: {title: sorry, type: template-transform, template: 'failed: {{ "503" in why }}',
          variables: [{variable: why, value_selector: [down, error_message]}]}
      - id: either
        data: {title: either, type: variable-aggregator, variables: [[down, body], [sorry, output]]}
      - id: spare
        data: {title: spare, type: http-request, method: get, url: 'https://shop.example/files/{{#start.path#}}', error_strategy: default-value,
          default_value: [{key: body, type: string, value: none}, {key: status_code, type: number, value: 299}]}
      - id: end
        data: {title: end, type: end, outputs: [{variable: body, value_selector: [post, body]},
          {variable: status, value_selector: [form, status_code]},
          {variable: down, value_selector: [either, output]},
          {variable: spare, value_selector: [spare, body]},
          {variable: code, value_selector: [spare, status_code]}]}
    edges:
      - {source: start, target: post}
      - {source: post, target: form}
      - {source: form, target: down}
      - {source: down, target: either}
      - {source: down, sourceHandle: 'fail-branch', target: sorry}
      - {source: sorry, target: either}
      - {source: either, target: spare}
      - {source: spare, target: end}
