// Package query runs one SQL statement at a time on PostgreSQL, MySQL or a private SQLite database, within limits.
package query

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// The reasons for which a statement fails.
const (
	ReasonFailed      = "SQL_ERROR"
	ReasonReadOnly    = "READ_ONLY"
	ReasonTooLarge    = "RESULT_TOO_LARGE"
	ReasonUnreachable = "DATABASE_UNREACHABLE"
)

// cleanUpTime bounds what is done for a session after its statement has ended.
const cleanUpTime = 5 * time.Second

// Request is a statement with its limits.
type Request struct {
	Statement string
	Params    []value.Value
	Write     bool
	// MaxRows and MaxBytes cut the result. A Timeout of zero is none.
	MaxRows, MaxBytes int
	Timeout           time.Duration
}

// Result is what a statement gave.
type Result struct {
	// Columns has no name twice, and Rows holds an object for each row.
	Columns   []string
	Rows      []value.Value
	Truncated bool
	Affected  int64
	// Image is a private database after a write.
	Image []byte

	bytes int
}

// Database is somewhere to run statements. Goroutines may share it.
type Database struct {
	// Dialect names its SQL, and Notes says how its files were read. Both are for a model.
	Dialect string
	Notes   []string

	// bytes is the memory that a private database takes.
	bytes   int
	catalog catalog
	run     func(context.Context, Request) (*Result, error)
}

var (
	// reading matches the start of a query. It skips only comments that all three databases end at the same place.
	reading = regexp.MustCompile(`(?i)^(?:[\s(\x{feff}]|--[^\r\n]*\r?\n|/\*(?:[^*/!]|\*+[^*/!])*\*+/)*(?:select|with|values|table|show|explain|describe|desc|pragma)\b`)

	errReadOnly = fault.Refused(ReasonReadOnly, "the database is read-only here: only a query, such as SELECT, may run")
	errStacked  = fault.Refused(ReasonFailed, "only one statement may run at a time")
)

// Run runs one statement. Its errors are faults that hold no secret, or else that of ctx.
func (d *Database) Run(ctx context.Context, r Request) (*Result, error) {
	switch {
	case strings.TrimSpace(r.Statement) == "" || strings.Contains(r.Statement, "\x00"):
		return nil, fault.Refused(ReasonFailed, "the statement is empty or holds a NUL character")
	case !r.Write && !reading.MatchString(r.Statement):
		// The database refuses writes itself, but a read-only transaction still allows COPY TO, SET GLOBAL and the like.
		return nil, errReadOnly
	}
	timed := ctx
	if r.Timeout > 0 {
		var cancel func()
		timed, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	result, err := d.run(timed, r)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case timed.Err() != nil:
		return nil, fault.Refused("TIMEOUT", "the query was stopped after %s; make it cheaper, or raise query_timeout", r.Timeout)
	default:
		return nil, err
	}
}

// serverTimeout is the limit for the server itself, which ends a query whose executor has died. Zero is none.
func serverTimeout(ctx context.Context) time.Duration {
	deadline, limited := ctx.Deadline()
	if !limited {
		return 0
	}
	return min(max(time.Until(deadline), 0)+time.Second, 24*24*time.Hour)
}

func newResult(columns []string) *Result {
	return &Result{Columns: distinct(columns, "column"), Rows: []value.Value{}}
}

// add keeps a row, or sets Truncated if there is no room for it.
func (res *Result) add(r Request, cell func(column int) value.Value) error {
	if res.Truncated = res.Truncated || len(res.Rows) == r.MaxRows; res.Truncated {
		return nil
	}
	row := value.NewObject(len(res.Columns))
	for i, name := range res.Columns {
		row.Set(name, cell(i))
	}
	switch res.bytes += len(value.JSON(row)) + 1; {
	case res.bytes <= r.MaxBytes:
		res.Rows = append(res.Rows, row)
	case len(res.Rows) == 0:
		return fault.Refused(ReasonTooLarge, "one row is larger than %d bytes; select less, or raise max_bytes", r.MaxBytes)
	default:
		res.Truncated = true
	}
	return nil
}

// distinct numbers the names that are empty, or that repeat in any letter case. The others stay as they are.
func distinct(names []string, unnamed string) []string {
	first, result := map[string]int{}, make([]string, len(names))
	for i, name := range names {
		if _, taken := first[strings.ToLower(name)]; !taken {
			first[strings.ToLower(name)] = i
		}
	}
	for i, name := range names {
		if result[i] = validText(name); name != "" && first[strings.ToLower(name)] == i {
			continue
		}
		n := 2
		if name == "" {
			name, n = unnamed, i+1
		}
		for taken := true; taken; n++ {
			result[i] = validText(name) + "_" + strconv.Itoa(n)
			_, taken = first[strings.ToLower(result[i])]
		}
		first[strings.ToLower(result[i])] = i
	}
	return result
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// number keeps a number's digits. NaN and Infinity, which JSON lacks, stay text.
func number(text string) value.Value {
	if json.Valid([]byte(text)) {
		return value.Number(text)
	}
	return text
}

// float writes the fewest digits that give f back.
func float[F float32 | float64](f F) value.Value {
	text, err := json.Marshal(f)
	if err != nil {
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(float64(f), 'g', -1, 64))
	}
	return value.Number(text)
}

// document reads a JSON column. One that nests too deeply stays text.
func document(text string) value.Value {
	v, err := value.Limits{Nesting: 32}.Parse([]byte(text))
	if err != nil {
		return validText(text)
	}
	return v
}

// paramText is a parameter as a database reads it from text.
func paramText(v value.Value) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(value.JSON(v))
}

func checkParams(r Request, placeholders int) error {
	if placeholders != len(r.Params) {
		return fault.Refused(ReasonFailed, "the statement has %d placeholders, and params has %d values", placeholders, len(r.Params))
	}
	return nil
}
