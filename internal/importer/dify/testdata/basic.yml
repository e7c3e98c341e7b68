kind: app
version: 0.1.5
app: {name: basic, mode: chat}
model_config:
  model: {provider: deepseek, name: small, completion_params: {max_tokens: 50, stop: []}}
  pre_prompt: Speak {{language}}, and keep {{this}}.
  prompt_type: simple
  user_input_form:
    - select: {variable: language, label: Language, required: true, options: [Welsh, Czech]}
  agent_mode: {enabled: false, tools: [{provider_id: maths, provider_type: builtin, tool_name: eval_expression, tool_parameters: {expression: ''}}]}
