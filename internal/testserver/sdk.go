package testserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serveSDK serves on the official SDK. sdk=legacy and sdk=modern keep to one era, and sdk=dual has both.
// With late, it adds a tool just after it has been listed.
func serveSDK(o options) {
	settings := &mcp.ServerOptions{
		Instructions: "Be brief.", PageSize: 2,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{request.Params.Argument.Value + "ld"}}}, nil
		},
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "2"}, settings)
	addLate := sync.OnceFunc(func() {
		server.AddTool(&mcp.Tool{Name: "late", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	})
	refused := map[string]string{"legacy": "server/discover", "modern": "initialize"}[o["sdk"]]
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == refused {
				return nil, errors.New("not in this era")
			}
			o.record(method, "")
			if method == "tools/list" && o.has("late") {
				time.AfterFunc(30*time.Millisecond, addLate)
			}
			return next(ctx, method, request)
		}
	})
	addTools(server)
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "hello"}}}}, nil
	})
	server.AddResource(&mcp.Resource{URI: "sdk://doc", Name: "doc"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "sdk://doc", Text: "body"}}}, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func addTools(server *mcp.Server) {
	add := func(name string, handler mcp.ToolHandler) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
	}
	text := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	add("ask", func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		name, named := request.Params.InputResponses["name"].(*mcp.ElicitResult)
		roots, rooted := request.Params.InputResponses["roots"].(*mcp.ListRootsResult) //nolint:staticcheck // Roots are deprecated, and in use.
		if named && rooted {
			return text(fmt.Sprint(name.Content["name"], " ", roots.Roots[0].URI, " ", request.Params.RequestState)), nil
		}
		return &mcp.CallToolResult{RequestState: "kept", InputRequests: mcp.InputRequestMap{
			"name":  &mcp.ElicitParams{Message: "Name?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)},
			"roots": &mcp.ListRootsParams{}, //nolint:staticcheck // Roots are deprecated, and in use.
		}}, nil
	})
	add("touch", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return text("touched"), server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "sdk://doc"})
	})
	add("grow", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		add("grown", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return text("new"), nil })
		return text("grew"), nil
	})
	type sum struct {
		Left  int `json:"left"`
		Right int `json:"right"`
	}
	mcp.AddTool(server, &mcp.Tool{Name: "add"}, func(_ context.Context, _ *mcp.CallToolRequest, in sum) (*mcp.CallToolResult, any, error) {
		return text(fmt.Sprint(in.Left + in.Right)), nil, nil
	})
}
