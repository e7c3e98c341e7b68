{kind: knowledge_base, name: handbook, embedding_model: openai/text-embedding-3-small}
---
{kind: guardrail, name: mail, rules: [{pii: {entities: [EMAIL_ADDRESS]}, action: mask}]}
---
name: everything
nodes:
  - {name: Start, start: {}}
  - {name: Store, ingest: {knowledge_base: handbook, id: tea}}
  - {name: Find, retrieve: {knowledge_base: handbook, query: tea}}
  - {name: Mask, guardrail: {policies: [mail]}}
  - name: Shout
    code:
      inputs: {text: "{current_output}"}
      source: |
        def main(text):
            open("shout.txt", "w").write(text.upper())
            return text.upper()
  - {name: Ask, agent: {}}
  - {name: Gather, transform: {value: {answer: "{Ask.output}", file: "{Shout.files.0.file_id}"}}}
  - {name: Out, output: {}}
