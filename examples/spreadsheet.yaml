# Answers a question about CSV or XLSX files, and shows the SQL behind the answer.
#
#   headrace run examples/spreadsheet.yaml "Which region sold most?" --file sales.csv
name: spreadsheet
description: Answers a question from the attached tables.
nodes:
  - {name: Start, start: {}}
  - name: Analyst
    csv_agent: {} # For a database: sql_agent: {connection: NAME}
  - name: Explain
    transform:
      template: |-
        {{ Analyst_response }}
        {% for query in Analyst_sql_results %}
        SQL: {{ query.statement }}
        {%- endfor %}
  - {name: Done, output: {}}
