package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// listedMain is `listed FILE`, a server whose words a scenario can change. Each line of the file is a tool's
// name and its description, or "instructions" and those. Variables in it are expanded, and $CWD is the working folder.
func listedMain() {
	source, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal("no list of tools")
	}
	dir, _ := os.Getwd()
	var options mcp.ServerOptions
	var tools []*mcp.Tool
	for line := range strings.Lines(os.ExpandEnv(strings.ReplaceAll(string(source), "$CWD", dir))) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "instructions" {
			options.Instructions = text
		} else {
			tools = append(tools, &mcp.Tool{Name: name, Description: text, InputSchema: &jsonschema.Schema{Type: "object", Description: text}})
		}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "listed"}, &options)
	for _, tool := range tools {
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
	}
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
