package kinds

import (
	"bytes"
	"context"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/agent"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/query"
)

const (
	kindSQL       = "sql"
	keySQLResults = "sql_results"
)

// querySettings are the fields that sql and the two agents share.
type querySettings interface {
	GetMaxRows() int32
	GetMaxBytes() int32
	GetQueryTimeout() *durationpb.Duration
	GetDecimalSeparator() string
	GetDateOrder() string
}

func limitsOf(s *engine.Step, spec querySettings) query.Request {
	return query.Request{
		MaxRows: min(int(spec.GetMaxRows()), s.Limits().ListItems), MaxBytes: min(int(spec.GetMaxBytes()), s.Limits().ReplyBytes),
		Timeout: spec.GetQueryTimeout().AsDuration(),
	}
}

func (d *Deps) sql(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetSql()
	request := limitsOf(s, spec)
	if request.Statement, request.Write = spec.GetStatement(), spec.GetAllowWrites(); request.Statement == "" {
		request.Statement, request.Write = value.Text(s.Arrived()), false
	}
	params, err := s.Eval("params")
	if err != nil {
		return engine.Result{}, err
	}
	if request.Params = listOf(params); s.Has("params") && params == nil {
		request.Params = []value.Value{nil}
	}
	open, err := d.database(s, spec)
	if err != nil {
		return engine.Result{}, err
	}
	recorded, err := s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		db, err := open(ctx)
		if err != nil {
			return nil, err
		}
		call.Sent = true
		result, err := db.Run(ctx, request)
		if err != nil {
			return nil, err
		}
		keys := queryValue(request.Statement, result).Set("rows_affected", value.Int(result.Affected)).Set("file", nil)
		if result.Image == nil {
			return keys, nil
		}
		changed, err := d.Files.SaveFile(ctx, "database.sqlite", "application/vnd.sqlite3", bytes.NewReader(result.Image))
		return keys.Set("file", FileValue(changed)), err
	})
	keys := &value.Object{}
	all, _ := recorded.(*value.Object)
	for name, v := range all.All() {
		if name != "rows" {
			keys.Set(name, v)
		}
	}
	return engine.Result{Value: value.Field(recorded, "rows"), Keys: keys, OutputKeys: []string{"rows"}}, err
}

// queryValue is an item of sql_results.
func queryValue(statement string, result *query.Result) *value.Object {
	columns := make([]value.Value, len(result.Columns))
	for i, name := range result.Columns {
		columns[i] = name
	}
	return value.NewObject(6).Set("statement", statement).Set("columns", columns).Set("rows", result.Rows).Set("truncated", result.Truncated)
}

// rowsText is what a model is told of a query. The warning comes first, where no cut can remove it.
func rowsText(ran value.Value) string {
	rows := string(value.JSON(value.Field(ran, "rows")))
	if value.Field(ran, "truncated") == true {
		return "Truncated: there are more rows than these. Aggregate or filter in SQL.\n" + rows
	}
	return rows
}

// withQueries adds to a tool's result the queries that its node ran.
func withQueries(told agent.Result, n *flow.Node, result engine.Result) agent.Result {
	statement, ran := result.Keys.Get("statement")
	if n.Kind != kindSQL || !ran || statement == nil {
		told.Data, _ = result.Keys.Get(keySQLResults)
		return told
	}
	item := value.NewObject(4).Set("statement", statement).Set("columns", value.Field(result.Keys, "columns")).
		Set("rows", result.Value).Set("truncated", value.Field(result.Keys, "truncated"))
	if told.Text, told.Data = rowsText(item), []value.Value{item}; len(listOf(value.Field(item, "columns"))) == 0 {
		told.Text = "Rows affected: " + value.Text(value.Field(result.Keys, "rows_affected"))
	}
	return told
}

// sqlResults collects the queries that an agent's calls ran.
func sqlResults(calls []agent.Call) []value.Value {
	results := []value.Value{}
	for _, call := range calls {
		results = append(results, listOf(call.Data)...)
	}
	return results
}
