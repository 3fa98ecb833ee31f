package rewrite_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing/fstest"

	"mcpbudget/analyze"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/rewrite"
)

func ExampleMigrate() {
	ctx := context.Background()
	project := sampleProject()
	defer os.RemoveAll(project)

	report, err := analyze.Audit(ctx, analyze.Options{Dir: project})
	if err != nil {
		panic(err)
	}
	plan, err := rewrite.Migrate(report, rewrite.Options{Command: "mcpbudget"})
	if err != nil {
		panic(err)
	}
	for _, server := range plan.Clients[0].Servers {
		fmt.Printf("%s: %s (%s)\n", server.Name, server.Action, server.Reason)
	}
	if err := plan.Apply(ctx); err != nil {
		panic(err)
	}

	undoing, err := rewrite.Revert(analyze.Options{Dir: project})
	if err != nil {
		panic(err)
	}
	fmt.Println("revert restores every byte:", bytes.Equal(undoing.Changes[0].After, plan.Changes[0].Before))
	// Output:
	// tracker: wrap (over the threshold of 1,000)
	// clock: keep (within the threshold of 1,000)
	// revert restores every byte: true
}

// sampleProject returns a folder in which Cursor has a heavy server and a light one.
func sampleProject() string {
	servers := map[string]map[string]any{}
	for _, name := range []string{"tracker", "clock"} {
		command := sampleserver.Command(name)
		servers[name] = map[string]any{"command": command[0], "args": command[1:]}
	}
	config, _ := json.Marshal(map[string]any{"mcpServers": servers})
	project, err := os.MkdirTemp("", "example")
	if err == nil {
		err = os.CopyFS(project, fstest.MapFS{".cursor/mcp.json": {Data: config}})
	}
	if err != nil {
		panic(err)
	}
	return project
}
