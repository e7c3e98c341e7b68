// Package schema checks values against JSON Schemas that users wrote. A schema reaches no file or host.
package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	location     = "headrace:///schema"
	listedCauses = 10
)

// Schema is a compiled JSON Schema.
type Schema struct {
	// JSON is the schema as it was written.
	JSON     string
	source   value.Value
	compiled *jsonschema.Schema
	fields   []string
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to its own parts")
}

// Compile reads a schema, of draft 2020-12 unless it names another. Its error is a message for the author.
func Compile(text string) (*Schema, error) {
	source, err := value.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	if err := checkNumbers(source); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(location, value.Plain(source)); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = describe(invalid.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %s", strings.ReplaceAll(err.Error(), location, ""))
	}
	s := &Schema{JSON: text, source: source, compiled: compiled}
	s.fields = fieldsOf(s.parts(source)...)
	return s, nil
}

// Validate returns an error that names each place at which v misses the schema.
func (s *Schema) Validate(v value.Value) error {
	if err := checkNumbers(v); err != nil {
		return err
	}
	return describe(s.compiled.Validate(value.Plain(v)))
}

// checkNumbers refuses a number that would take the validator, which computes exactly, minutes to write out.
func checkNumbers(v value.Value) error {
	var err error
	switch v := v.(type) {
	case value.Number:
		if i := strings.IndexAny(string(v), "eE"); len(v) > 1000 || i >= 0 && len(strings.TrimLeft(string(v[i+1:]), "+-0")) > 3 {
			return fmt.Errorf("the number %s is too large or too small to check", fault.Clip(string(v), 40))
		}
	case []value.Value:
		for i := 0; i < len(v) && err == nil; i++ {
			err = checkNumbers(v[i])
		}
	case *value.Object:
		for _, item := range v.All() {
			if err = checkNumbers(item); err != nil {
				break
			}
		}
	}
	return err
}

func describe(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	printer := message.NewPrinter(language.English)
	var causes []string
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			collect(cause)
		}
		if len(e.Causes) == 0 {
			cause := fault.Clip(e.ErrorKind.LocalizedString(printer), 300)
			if len(e.InstanceLocation) > 0 {
				cause = fault.Clip(strings.Join(e.InstanceLocation, "."), 200) + ": " + cause
			}
			causes = append(causes, cause)
		}
	}
	collect(root)
	slices.Sort(causes)
	if causes = slices.Compact(causes); len(causes) > listedCauses {
		causes = append(causes[:listedCauses], fmt.Sprintf("and %d more", len(causes)-listedCauses))
	}
	return errors.New(strings.Join(causes, "; "))
}
