package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/jsondoc"
)

// mcpcallMain is `mcpcall CONFIG SERVER [TOOL ARGUMENTS]...`, a client for scenarios, on the official go-sdk.
// CONFIG may be an agent's file. It launches the entry as it is written, expanding nothing. It prints "tool NAME" for each listed tool,
// and then "result TEXT" or "error TEXT" for each call.
func mcpcallMain() {
	if err := mcpcall(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func mcpcall(ctx context.Context, config, server string, calls []string) error {
	command, err := entryCommand(config, server)
	if err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "mcpcall", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		fmt.Println("tool", tool.Name)
	}
	for ; len(calls) >= 2; calls = calls[2:] {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: calls[0], Arguments: json.RawMessage(calls[1])})
		if err != nil {
			fmt.Println("error", err)
			continue
		}
		for _, content := range result.Content {
			if text, ok := content.(*mcp.TextContent); ok {
				fmt.Println(map[bool]string{false: "result", true: "error"}[result.IsError], text.Text)
			}
		}
	}
	return nil
}

func entryCommand(config, server string) (*exec.Cmd, error) {
	source, err := os.ReadFile(config)
	if err != nil {
		return nil, err
	}
	for _, item := range frontmatter.Parse(string(source)).Get("mcpServers").Items {
		if entry := item.Get(server); entry.Kind == frontmatter.Map {
			command := exec.Command(entry.Get("command").Text, entry.Get("args").Strings()...)
			command.Stderr = os.Stderr
			return command, nil
		}
	}
	doc, err := jsondoc.Parse(source)
	if err != nil {
		return nil, err
	}
	entry := jsondoc.Get(doc.Root, "mcpServers", server)
	if !entry.Exists() {
		entry = jsondoc.Get(doc.Root, "servers", server)
	}
	command := exec.Command(entry.Get("command").Str)
	for _, arg := range entry.Get("args").Array() {
		command.Args = append(command.Args, arg.Str)
	}
	command.Env, command.Stderr = os.Environ(), os.Stderr
	for name, value := range entry.Get("env").Map() {
		command.Env = append(command.Env, name+"="+value.Str)
	}
	return command, nil
}
