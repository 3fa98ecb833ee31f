package proxy

import (
	"context"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/testserver"
	"mcpbudget/internal/wire"
)

// TestEveryPairOfEras has the official SDK on both sides.
func TestEveryPairOfEras(t *testing.T) {
	t.Parallel()
	for _, version := range []string{wire.LegacyVersion, wire.ModernVersion} {
		for _, era := range []string{"legacy", "modern"} {
			t.Run(version+" client, "+era+" server", func(t *testing.T) {
				t.Parallel()
				m, server := newMachine(t), testserver.New(t, "sdk="+era)
				exercise(t, m.serve(wrapping(server)...), version)
			})
		}
	}
}

func exercise(t *testing.T, proxy *served, version string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	updated, changed := make(chan string, 16), make(chan string, 16)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		},
		ResourceUpdatedHandler: func(_ context.Context, request *mcp.ResourceUpdatedNotificationRequest) {
			updated <- request.Params.URI
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- "changed" },
	})
	client.AddRoots(&mcp.Root{URI: "file:///p"}) //nolint:staticcheck // Roots are deprecated, and in use.
	session := must(client.Connect(ctx, &mcp.IOTransport{Reader: proxy.out, Writer: proxy.in}, &mcp.ClientSessionOptions{ProtocolVersion: version}))(t)
	defer session.Close()
	equal(t, session.InitializeResult().ProtocolVersion, version)
	equal(t, session.InitializeResult().Instructions, "Be brief.")

	use := func(name, arguments string) string {
		t.Helper()
		result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "use_tool", Arguments: map[string]string{"tool_name": name, "arguments": arguments}}))(t)
		return result.Content[len(result.Content)-1].(*mcp.TextContent).Text
	}
	equal(t, use("add", `{"left":2,"right":3}`), "5")
	contains(t, use("add", `{"left":"two"}`), "add", "left", "right")
	equal(t, use("ask", ""), "Ada file:///p kept")
	equal(t, must(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet"}))(t).Messages[0].Content.(*mcp.TextContent).Text, "hello")
	equal(t, must(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "sdk://doc"}))(t).Contents[0].Text, "body")
	completion := &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"}, Argument: mcp.CompleteParamsArgument{Name: "a", Value: "wor"}}
	equal(t, must(session.Complete(ctx, completion))(t).Completion.Values[0], "world")

	equal(t, session.Subscribe(ctx, &mcp.SubscribeParams{URI: "sdk://doc"}), nil)
	// The SDK does not wait for a modern subscription to be acknowledged.
	testserver.Eventually(t, "an update comes", func() bool { return use("touch", "") == "touched" && len(updated) > 0 })
	equal(t, <-updated, "sdk://doc")
	use("grow", "")
	testserver.Eventually(t, "a change comes", func() bool { return len(changed) > 0 })
	equal(t, use("grown", ""), "new")
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
