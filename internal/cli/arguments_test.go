package cli

import (
	"strings"
	"testing"
)

func TestInput(t *testing.T) {
	for _, c := range []struct {
		args        []string
		stdin, want string
	}{
		{nil, "ignored", ""},
		{[]string{"42"}, "", `"42"`},
		{[]string{""}, "", `""`},
		{[]string{"-"}, "\ufeffa\n\r\n", `"a\n"`},
		{[]string{"--input-json", "9007199254740993"}, "", "9007199254740993"},
		{[]string{"--input-json", "-"}, "[1]\n", "[1]"},
	} {
		s := &standIn{states: runs{succeeded("")}}
		sh := s.serve(t)
		sh.stdin = c.stdin
		sh.run(0, append([]string{"run", "triage@prod"}, c.args...)...)
		same(t, s.started.GetFlow(), "triage@prod")
		same(t, s.started.GetInputJson(), c.want)
	}
}

func TestEncodingsOfAFlowFile(t *testing.T) {
	for _, content := range []string{"a: é", "\ufeffa: é", "\xff\xfea\x00:\x00 \x00\xe9\x00", "\xfe\xff\x00a\x00:\x00 \x00\xe9"} {
		s := &standIn{states: runs{succeeded("")}}
		s.serve(t).run(0, "run", writeFile(t, "flow", content))
		same(t, s.started.GetSource().GetText(), "a: é")
	}
}

func TestMisuse(t *testing.T) {
	for want, args := range map[string][]string{
		"x.yaml: no such file":                    {"run", "x.yaml"},
		"is a folder":                             {"run", t.TempDir()},
		"latin.yaml: is not text":                 {"validate", writeFile(t, "latin.yaml", "caf\xe9")},
		"wide.yaml: is not text":                  {"apply", writeFile(t, "wide.yaml", "a\x00:\x00")},
		"limit of 1 KiB (--max-flow-bytes)":       {"run", writeFile(t, "big.yaml", strings.Repeat("#", 1025)), "--max-flow-bytes", "1KiB"},
		"not both":                                {"run", "f", "a", "--input-json", "1"},
		"only one argument can be -":              {"run", "-", "-"},
		"not valid UTF-8":                         {"run", "f", "\xff"},
		"FILE-OR-NAME is missing":                 {"run"},
		`one argument too many, "world"`:          {"run", "f", "hello", "world"},
		`did you mean "list"?`:                    {"runs", "lisst"},
		"give one of queued, running":             {"runs", "list", "--state", "done"},
		"give a whole number":                     {"serve", "--max-nodes", "0"},
		"with a port and no scheme":               {"runs", "list", "--server", "http://headrace.invalid:8080"},
		"set HEADRACE_API_KEY":                    {"runs", "list", "--api-key", ""},
		"--target executor needs --database-url:": {"serve", "--target", "executor"},
	} {
		s := &standIn{}
		got := s.serve(t).run(exitInvalid, args...)
		contains(t, got.stderr, want)
		same(t, got.stdout, "")
		same(t, s.started, nil)
	}
}

func TestVariables(t *testing.T) {
	s := &standIn{states: runs{succeeded("")}}
	sh := s.serve(t)
	sh.env["HEADRACE_SESSION"], sh.env["HEADRACE_JSON"], sh.env["HEADRACE_HELP"] = "from variable", "1", "no flag"
	contains(t, sh.run(0, "run", "f").stdout, `"state":"SUCCEEDED"`)
	same(t, s.started.GetSessionId(), "from variable")
	sh.run(0, "run", "f", "--session", "from flag")
	same(t, s.started.GetSessionId(), "from flag")

	sh.env["HEADRACE_MAX_FLOW_BYTES"] = "lots"
	contains(t, sh.run(exitInvalid, "run", "f").stderr, `HEADRACE_MAX_FLOW_BYTES cannot be "lots"`)
}

func TestSecretsAreNeverShown(t *testing.T) {
	for _, name := range []string{"API_KEY", "ADMIN_KEY", "CLUSTER_SECRET", "ENCRYPTION_KEY", "DATABASE_URL", "NATS_URL", "BLOB_URL"} {
		sh := newShell(t)
		sh.env["HEADRACE_"+name] = "hunter2 %"
		shown := []result{sh.run(0, "serve", "--help"), sh.run(0, "help", "serve"), sh.run(exitInvalid, "serve", "--grpc-addr", "")}
		for _, got := range shown {
			if strings.Contains(got.stdout+got.stderr, "hunter2") {
				t.Errorf("%s shows in %v", name, got)
			}
		}
	}
}
