package analyze_test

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

// goEnviron is taken before TestMain replaces the home, which holds the go command's caches.
var goEnviron = os.Environ()

func TestPublicPackagesExportNoInternalType(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("a cross-compiled test has no go command:", err)
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}", "./...", "../rewrite/...", "../tokencount/...")
	list.Env = goEnviron
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		walk := exportWalk{t, map[types.Type]bool{}}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				walk.visit(path+"."+name, pkg.Scope().Lookup(name).Type())
				checked++
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d exported names were found", checked)
	}
}

// An exportWalk follows a type through everything that a caller in another module can reach.
type exportWalk struct {
	t    *testing.T
	seen map[types.Type]bool
}

func (w exportWalk) visit(place string, typ types.Type) {
	if w.seen[typ] {
		return
	}
	w.seen[typ] = true
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		pkg := typ.Obj().Pkg()
		if pkg == nil || !strings.HasPrefix(pkg.Path(), "mcpbudget/") {
			return
		}
		if strings.Contains(pkg.Path(), "/internal/") {
			w.t.Errorf("%s exposes %s", place, typ)
			return
		}
		// The method set includes what embedded fields promote.
		for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
			w.member(place, method.Obj())
		}
		w.visit(place, typ.Underlying())
	case *types.Struct:
		for field := range typ.Fields() {
			w.member(place, field)
			if field.Embedded() && !field.Exported() {
				w.visit(place, pointee(field.Type()).Underlying())
			}
		}
	case *types.Interface:
		for method := range typ.Methods() {
			w.member(place, method)
		}
	case *types.Signature:
		w.visit(place, typ.Params())
		w.visit(place, typ.Results())
	case *types.Tuple:
		for variable := range typ.Variables() {
			w.visit(place, variable.Type())
		}
	case *types.Map:
		w.visit(place, typ.Key())
		w.visit(place, typ.Elem())
	case interface{ Elem() types.Type }:
		w.visit(place, typ.Elem())
	}
}

func (w exportWalk) member(place string, member types.Object) {
	if member.Exported() {
		w.visit(fmt.Sprintf("%s.%s", place, member.Name()), member.Type())
	}
}

func pointee(typ types.Type) types.Type {
	if pointer, ok := typ.(*types.Pointer); ok {
		return pointer.Elem()
	}
	return typ
}
