package flow_test

import "testing"

func TestCodeFaults(t *testing.T) {
	interpreter := func(fields string) string { return one("code_interpreter: " + fields) }
	verdicts{
		"braces are code": {one(`code: {language: node.js, source: "f'{nothing.here}'"}`)},
		"no source":       {one("code: ‸{}"), `node "N": code needs source or source_from`},
		"two sources":     {one("code: {source: a, source_from: ‸input}"), `node "N": source and source_from cannot stand together; keep one`},
		"a model's code":  {one("agent: {tools: [{code: {}}, {code_interpreter: {}}]}")},
		"no command":      {interpreter("‸{operation: execute_command}"), `node "N": execute_command needs command or source_from`},
		"stray field":     {interpreter("{command: ‸ls}"), `node "N": the operation execute_code takes no command`},
		"both writes":     {interpreter("{operation: write_files, files: run.files, contents: {a: b}}")},
		"no session":      {interpreter("{code_input: a, auto_manage_session: ‸false}"), `node "N": without auto_manage_session the node needs a session_id, which start_session gives`},
		"no connection":   {interpreter("‸{source: a, backend: agentcore}"), `node "N": the backend agentcore needs a connection of type aws`},
		"long session":    {interpreter("{source: a, session_timeout: ‸9h}"), `node "N": session_timeout must be from 1s to 8h`},
	}.run(t)
}
