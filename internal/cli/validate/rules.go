package validate

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// A rule is an entry of a schema's x-kubernetes-validations.
type rule struct {
	Expression string `json:"rule"`
	Message    string `json:"message"`
}

// ruleFaults applies the CEL rules of all fields in an object.
func ruleFaults(object map[string]any, root *spec.Schema) []string {
	var faults []string
	walk(object, root, "", func(mapping map[string]any, schema *spec.Schema, path string) {
		for key, value := range mapping {
			property := schema.Properties[key]
			faults = append(faults, fieldRuleFaults(value, &property, childPath(path, key))...)
		}
	})
	return faults
}

// fieldRuleFaults applies the rules of one field and, if it is a list, those of its items.
func fieldRuleFaults(value any, schema *spec.Schema, path string) []string {
	var rules []rule
	utilruntime.Must(schema.Extensions.GetObject("x-kubernetes-validations", &rules))
	var faults []string
	for _, r := range rules {
		if !r.holdsFor(value) {
			faults = append(faults, path+": "+r.Message)
		}
	}

	items, isList := value.([]any)
	if !isList || schema.Items == nil {
		return faults
	}
	for i, item := range items {
		faults = append(faults, fieldRuleFaults(item, schema.Items.Schema, itemPath(path, i))...)
	}
	return faults
}

func (r rule) holdsFor(value any) bool {
	result, _, err := compile(r.Expression).Eval(map[string]any{"self": value, "oldSelf": types.OptionalNone})
	return err == nil && result == types.True
}

// programs holds the cel.Program of each expression that has been compiled.
var programs sync.Map

// compile panics on an error, since the expressions are part of the binary.
func compile(expression string) cel.Program {
	if program, found := programs.Load(expression); found {
		return program.(cel.Program)
	}
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.Variable("self", cel.DynType), cel.Variable("oldSelf", cel.OptionalType(cel.DynType)))
	utilruntime.Must(err)
	ast, issues := env.Compile(expression)
	utilruntime.Must(issues.Err())
	program, err := env.Program(ast)
	utilruntime.Must(err)
	programs.Store(expression, program)
	return program
}
