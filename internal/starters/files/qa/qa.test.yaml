tests:
  - name: answers from the right page, and cites it
    knowledge: {handbook: docs} # The search is real. Only the model is stood in for.
    input: How many days do I have to return a bicycle?
    stand_ins:
      Answer: {reply: "You have 30 days [1]."}
    expect:
      output: "You have 30 days [1]."
      sources: {0: {document_id: docs/returns.md}}
      nodes:
        Answer: {request: {contains: within 30 days}}

  - name: asks no model when nothing is found
    knowledge: {handbook: docs}
    input: Zeppelin timetables?
    expect:
      output: {contains: says nothing}
      not_run: [Answer]
