name: qa
description: Answers questions from the handbook, with citations.
nodes:
  - {name: Start, start: {}}
  - name: Search
    retrieve: {knowledge_base: handbook, query: "{input}", top_k: 3}
  - name: Nothing found
    condition: {key: Search.results, operator: is_empty}
  - name: Decline # No model is asked, so none can make an answer up.
    output: {}
  - name: Sorry
    transform: {value: The handbook says nothing about that.}
  - name: Answer # The model is shown the numbered passages, and cites them.
    output:
      action: response
      prompt: "Answer briefly, from the passages alone: {{ input }}"
edges:
  - {from: Start, to: Search}
  - {from: Search, to: Nothing found}
  - {from: Nothing found, port: "true", to: Sorry}
  - {from: Sorry, to: Decline}
  - {from: Nothing found, port: "false", to: Answer}
