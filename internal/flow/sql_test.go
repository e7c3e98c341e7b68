package flow_test

import "testing"

func TestSQLFaults(t *testing.T) {
	for fields, word := range map[string]string{
		`sql: {statement: SELECT 1}`: "connection or a file",
		`sql_agent: {}`:              "connection or a file",
		`sql: {file: run.files}`:     "needs a statement",
		`sql: {file: run.files, statement: "SELECT '{input}'"}`:         "takes no references",
		`sql: {file: run.files, statement: "SELECT ?", params: {a: 1}}`: "must be a list",
		`agent: {tools: [{sql: {file: run.files, params: [1]}}]}`:       "only with a statement",
	} {
		wantFaults(t, one(fields), word)
	}
	compile(t, one(`sql: {file: run.files, statement: "SELECT '{a,b}', '{\"x\": 1.5}', ?", params: "{input}"}`))
}
