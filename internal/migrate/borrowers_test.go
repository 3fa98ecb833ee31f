package migrate

import "testing"

const borrowedFile = "project/.mcp.json"

func TestOtherClientsFiltersAdmitOnlyTheLookup(t *testing.T) {
	for filters, want := range map[string]string{
		`"tools": ["read"], "includeTools": ["list"]`: `"tools": ["search_tools", "read"], "includeTools": ["search_tools", "list"]`,
		`"tools": ["*"], "includeTools": []`:          `"tools": ["*"], "includeTools": []`,
		`"tools": ["read", "search_tools"]`:           `"tools": ["read", "search_tools"]`,
	} {
		for _, options := range []Options{{}, hiding} {
			original := files{borrowedFile: config(`"a": {"command": "run", "lazy": true, ` + filters + `}`)}
			l := newLab(t, original)
			l.migrate(options)
			l.expectIn(l.read(borrowedFile), `"proxy"`, want)
			l.revertsTo(original)
		}
	}
}

func TestARelativeLauncherIsNotWrittenWhereClientsDifferOnCwd(t *testing.T) {
	l := newLab(t, files{borrowedFile: config(`"a": {"command": "run", "cwd": "sub"}`, `"b": {"command": "run", "args": ["b"], "cwd": "./"}`), "project/sub/x": ""})
	l.program("project/tools/budget", "")
	t.Chdir(l.path("project"))
	plan := l.migrate(Options{Command: "./tools/budget"})
	l.expectIn(outcome(plan, "a"), "keep direct", `honour its "cwd"`)
	l.expectIn(outcome(plan, "b"), "wrap")
}
