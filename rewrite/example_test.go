package rewrite_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/analyze"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/rewrite"
)

func Example() {
	ctx := context.Background()
	config, cleanUp := sampleConfig()
	defer cleanUp()
	selected := analyze.Options{Dir: filepath.Dir(config), Configs: []string{config}}

	report, err := analyze.Audit(ctx, selected)
	if err != nil {
		panic(err)
	}
	plan, err := rewrite.Migrate(report, rewrite.Options{Command: "mcpbudget"})
	if err != nil {
		panic(err)
	}
	server := plan.Clients[0].Servers[0]
	fmt.Println(server.Name, server.Action, server.Mode, server.After.Loaded < server.Before.Loaded)
	if err := plan.Apply(ctx); err != nil {
		panic(err)
	}

	undoing, err := rewrite.Revert(selected)
	if err != nil {
		panic(err)
	}
	fmt.Println(string(undoing.Changes[0].After) == string(plan.Changes[0].Before))
	// Output:
	// tracker wrap tool-search true
	// true
}

// sampleConfig starts a heavy server and writes a config for it.
func sampleConfig() (path string, cleanUp func()) {
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sampleserver.New("tracker") }, nil))
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	path = filepath.Join(dir, "mcp.json")
	entry := fmt.Sprintf(`{"type": "http", "url": %q, "headers": {"Authorization": "Bearer sample"}}`, server.URL)
	if err := os.WriteFile(path, []byte(`{"mcpServers": {"tracker": `+entry+`}}`), 0o600); err != nil {
		panic(err)
	}
	return path, func() {
		server.Close()
		_ = os.RemoveAll(dir)
	}
}
