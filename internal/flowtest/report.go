package flowtest

import (
	"encoding/xml"
	"strings"
)

// Result is what became of one case.
type Result struct {
	File     string    `json:"file"`
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Seconds  float64   `json:"seconds"`
	Problems []Problem `json:"problems,omitempty"`
}

// Report is what became of all.
type Report struct {
	Passed int      `json:"passed"`
	Failed int      `json:"failed"`
	Tests  []Result `json:"tests"`
	// Errors holds the faults of files whose tests could not run.
	Errors []Problem `json:"errors,omitempty"`
}

// Add counts a result.
func (r *Report) Add(result Result) {
	if r.Tests = append(r.Tests, result); result.Passed {
		r.Passed++
	} else {
		r.Failed++
	}
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Error   *junitFailure `xml:"error"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func failureOf(problems ...Problem) *junitFailure {
	if len(problems) == 0 {
		return nil
	}
	failure := &junitFailure{}
	failure.Message, _, _ = strings.Cut(problems[0].Message, "\n")
	for _, p := range problems {
		failure.Text += p.String() + "\n"
	}
	return failure
}

// JUnit returns the report as JUnit XML, with a suite for each file.
func (r *Report) JUnit() ([]byte, error) {
	all := struct {
		XMLName xml.Name      `xml:"testsuites"`
		Suites  []*junitSuite `xml:"testsuite"`
	}{}
	byFile := map[string]*junitSuite{}
	add := func(c junitCase) {
		suite := byFile[c.Class]
		if suite == nil {
			suite = &junitSuite{Name: c.Class}
			byFile[c.Class], all.Suites = suite, append(all.Suites, suite)
		}
		if suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, c); c.Failure != nil {
			suite.Failures++
		} else if c.Error != nil {
			suite.Errors++
		}
	}
	for _, t := range r.Tests {
		add(junitCase{Name: t.Name, Class: t.File, Time: t.Seconds, Failure: failureOf(t.Problems...)})
	}
	for _, p := range r.Errors {
		add(junitCase{Name: p.String(), Class: p.File, Error: failureOf(p)})
	}
	encoded, err := xml.MarshalIndent(all, "", "  ")
	return append([]byte(xml.Header), append(encoded, '\n')...), err
}
