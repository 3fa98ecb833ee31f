// Package sampleserver holds small MCP servers, written on the official go-sdk, for the README's first command
// and for tests. They are not part of the mcpbudget binary.
package sampleserver

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Main serves the sample named by the first argument on stdio, and ignores the other arguments.
// With SAMPLE_LOG set, it appends "start NAME" to that file.
func Main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sample:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 || New(args[0]) == nil {
		return fmt.Errorf("want tracker, warehouse or clock, not %q", args)
	}
	if path := os.Getenv("SAMPLE_LOG"); path != "" {
		log, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		defer log.Close()
		fmt.Fprintln(log, "start", args[0])
	}
	return New(args[0]).Run(context.Background(), &mcp.StdioTransport{})
}

// New returns the sample of that name, or nil: "tracker" and "warehouse" are heavy, and "clock" is light.
// Every tool answers "NAME/TOOL ARGUMENTS".
func New(name string) *mcp.Server {
	tools := samples[name]
	if tools == nil {
		return nil
	}
	// The tools never change, and saying so spares each audit the wait for late ones.
	fixed := &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1.0.0"}, fixed)
	for _, tool := range tools {
		server.AddTool(tool, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := fmt.Sprintf("%s/%s %s", name, tool.Name, request.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	return server
}

func reader(name, description string, parameters ...string) *mcp.Tool {
	tool := writer(name, description, parameters...)
	tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	return tool
}

// writer takes each parameter as "name type description", with ? after the name of an optional one.
func writer(name, description string, parameters ...string) *mcp.Tool {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, parameter := range parameters {
		fields := strings.SplitN(parameter, " ", 3)
		key, optional := strings.CutSuffix(fields[0], "?")
		schema.Properties[key] = &jsonschema.Schema{Type: fields[1], Description: fields[2]}
		if !optional {
			schema.Required = append(schema.Required, key)
		}
	}
	return &mcp.Tool{Name: name, Description: description, InputSchema: schema}
}
