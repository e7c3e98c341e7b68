# An agent that answers from the files attached to the run, and cites them.
#
#   headrace run examples/handbook.yaml "How do I approve a run?" --file docs/flows.md --file docs/agents.md
#
# The files stay in the knowledge base, so later questions need none.
name: handbook
description: Answers questions from documents, with citations.
nodes:
  - {name: Start, start: {}}
  - name: Store
    ingest: {knowledge_base: handbook, documents: run.files} # A file that has not changed is skipped.
  - name: Answer
    agent:
      system_prompt: Answer briefly, from the passages alone.
      prompt: "{input}"
      retrievers:
        - {knowledge_base: handbook} # Searched for the prompt, before the model is asked.
        - {knowledge_base: handbook, mode: tool} # Lets the model search again in its own words.
  - {name: Done, output: {}}
