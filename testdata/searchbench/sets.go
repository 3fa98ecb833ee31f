package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/search"
)

type query struct {
	Text string `json:"query"`
	// Expect holds the right answers, as server/tool. Any of them is a hit.
	Expect []string `json:"expect"`
	Kind   string   `json:"kind"`
}

// part splits a set in two by a hash of each query, so that adding queries moves none.
func (q query) part() string {
	if sha256.Sum256([]byte(q.Text))[0]%2 == 0 {
		return "tuning"
	}
	return "held-out"
}

func readQueries(path, part string) ([]query, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var queries []query
	for i, line := range strings.Split(string(data), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var q query
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		if part == "all" || part == q.part() {
			queries = append(queries, q)
		}
	}
	return queries, nil
}

// readTools reads each SERVER.json in folders, and names the tools as a hub does.
// Of two servers with one name, the first is used.
func readTools(folders []string, size int) ([]search.Tool, error) {
	var tools []search.Tool
	seen := map[string]bool{}
	for _, folder := range folders {
		files, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			server, isJSON := strings.CutSuffix(file.Name(), ".json")
			if !isJSON || seen[server] {
				continue
			}
			seen[server] = true
			more, err := readCatalog(filepath.Join(folder, file.Name()), server)
			if err != nil {
				return nil, err
			}
			tools = append(tools, more...)
		}
	}
	for i, distinct := 0, len(tools); distinct > 0 && len(tools) < size; i++ {
		tool := tools[i%distinct]
		tool.Server += fmt.Sprint("-", 2+i/distinct)
		tools = append(tools, tool)
	}
	uses := map[string]int{}
	for _, tool := range tools {
		uses[tool.Name]++
	}
	for i, tool := range tools {
		tools[i].Call = tool.Name
		if uses[tool.Name] > 1 {
			tools[i].Call = label(&tool)
		}
	}
	return tools, nil
}

func readCatalog(path, server string) ([]search.Tool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	list := gjson.GetBytes(data, "tools")
	if !gjson.ValidBytes(data) || !list.IsArray() {
		return nil, fmt.Errorf(`%s: not a JSON object with a "tools" array`, path)
	}
	var tools []search.Tool
	for _, raw := range list.Array() {
		tool := catalog.ParseTool(raw.Raw)
		tools = append(tools, search.Tool{
			Server: server, Name: tool.Name, Title: tool.Title, Description: tool.Description,
			Schema: tool.Schema, ReadOnly: tool.ReadOnly,
		})
	}
	return tools, nil
}

func label(tool *search.Tool) string { return tool.Server + "/" + tool.Name }
