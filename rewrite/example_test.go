package rewrite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"mcpbudget/analyze"
	"mcpbudget/rewrite"
)

func ExampleMigrate() {
	ctx := context.Background()
	report, err := analyze.Audit(ctx, analyze.Options{Clients: []string{"cursor"}})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := rewrite.Migrate(report, rewrite.Options{Hub: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range plan.Changes {
		fmt.Print(change.Diff)
	}
	if err := plan.Apply(ctx); err != nil {
		log.Fatal(err)
	}
}

func ExampleRevert() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	config := filepath.Join(dir, "mcp.json")
	wrapped := `{"mcpServers": {"notes": {"command": "mcpbudget", "args": ["proxy", "--name", "notes", "--", "npx", "notes"]}}}`
	if err := os.WriteFile(config, []byte(wrapped), 0o600); err != nil {
		panic(err)
	}

	plan, err := rewrite.Revert(analyze.Options{Dir: dir, Configs: []string{config}})
	if err != nil {
		panic(err)
	}
	fmt.Println(string(plan.Changes[0].After))
	// Output: {"mcpServers": {"notes": {"command": "npx", "args": ["notes"]}}}
}
