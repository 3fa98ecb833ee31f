package migrate

import "testing"

func TestAnIncludeFilterAdmitsTheLookupBesideAServersOwn(t *testing.T) {
	const settings = "project/.gemini/settings.json"
	l := newLab(t, files{settings: `{"mcpServers": {"a": {"command": "searching", "includeTools": ["list", "find", "copy"]}}}`})
	l.migrate(Options{Mode: "names"})
	l.expectIn(l.read(settings), `"includeTools": ["search_tools_2", "list", "find", "copy"]`)
	l.loseBackups()
	l.check(l.planRevert().Apply(t.Context()))
	l.expectIn(l.read(settings), `"includeTools": ["list", "find", "copy"]`)
}
