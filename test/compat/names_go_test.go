package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const module = "upkeep.dev/upkeep"

func TestGoAPIIsPinned(t *testing.T) {
	packages := importer.ForCompiler(token.NewFileSet(), "gc", openExportData)
	var current []string
	for _, path := range []string{module, module + "/api/v1alpha1"} {
		pkg, err := packages.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				current = append(current, describeDeclaration(pkg.Scope().Lookup(name))...)
			}
		}
	}
	checkPinned(t, "go-api.txt", current)
}

// openExportData opens the compiler's own record of a package, which is far quicker than checking its source.
func openExportData(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = os.Stderr
	file, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("compiling %s: %w", path, err)
	}
	return os.Open(strings.TrimSpace(string(file)))
}

func describeDeclaration(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, typeName(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{name + " func" + signature(object)}
	case *types.TypeName:
		return append(describeType(name, object.Type()), describeMethods(name, object.Type())...)
	default:
		return []string{name + " var " + typeName(object.Type())}
	}
}

// describeType gives each field a line of its own, so that a new field changes no line.
func describeType(name string, typ types.Type) []string {
	structure, isStruct := typ.Underlying().(*types.Struct)
	if !isStruct {
		return []string{name + " type " + typeName(typ.Underlying())}
	}
	lines := []string{name + " type struct"}
	for i := range structure.NumFields() {
		field := structure.Field(i)
		if !field.Exported() {
			continue
		}
		role := "field"
		if field.Embedded() {
			role = "embedded"
		}
		line := fmt.Sprintf("%s.%s %s %s %s", name, field.Name(), role, typeName(field.Type()), structure.Tag(i))
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// describeMethods leaves out promoted methods, which the line of the embedded field pins.
func describeMethods(name string, typ types.Type) (lines []string) {
	named, isNamed := types.Unalias(typ).(*types.Named)
	if !isNamed {
		return nil
	}
	for method := range named.Methods() {
		if !method.Exported() {
			continue
		}
		receiver := "value"
		if _, isPointer := method.Signature().Recv().Type().(*types.Pointer); isPointer {
			receiver = "pointer"
		}
		lines = append(lines, fmt.Sprintf("%s.%s %s method%s", name, method.Name(), receiver, signature(method)))
	}
	return lines
}

// signature leaves out the names of parameters, since no caller depends on them.
func signature(function *types.Func) string {
	s := function.Signature()
	text := fmt.Sprintf("(%s) (%s)", typeNames(s.Params()), typeNames(s.Results()))
	if s.Variadic() {
		text += " variadic"
	}
	return text
}

func typeNames(tuple *types.Tuple) string {
	var names []string
	for variable := range tuple.Variables() {
		names = append(names, typeName(variable.Type()))
	}
	return strings.Join(names, ", ")
}

// typeName gives other modules' packages their whole path, because many of them are called v1.
func typeName(typ types.Type) string {
	return types.TypeString(typ, func(pkg *types.Package) string {
		if strings.HasPrefix(pkg.Path(), module) {
			return pkg.Name()
		}
		return pkg.Path()
	})
}
