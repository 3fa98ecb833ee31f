package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

// serve answers as fast as it can, so that a proxy's share of a call stands out.
func serve() error {
	// Real results have escapes, which cost a proxy more than plain letters do.
	const line = `a line of \"text\", as a log or a web page might have it\n`
	results := map[int64]string{}
	out := bufio.NewWriter(os.Stdout)
	requests := bufio.NewScanner(os.Stdin)
	for requests.Scan() {
		request := gjson.Parse(requests.Text())
		if !request.Get("id").Exists() {
			continue
		}
		answer := `"error":{"code":-32601,"message":"method not found"}`
		switch request.Get("method").Str {
		case "initialize":
			answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"echo","description":"Answer with this many bytes","inputSchema":{"type":"object","properties":{"bytes":{"type":"integer"}}}}]}`
		case "tools/call":
			size := request.Get("params.arguments.bytes").Int()
			if results[size] == "" {
				results[size] = `"result":{"content":[{"type":"text","text":"` + strings.Repeat(line, int(size)/len(line)+1) + `"}]}`
			}
			answer = results[size]
		}
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,`, request.Get("id").Raw)
		_, _ = out.WriteString(answer)
		_, _ = out.WriteString("}\n")
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return requests.Err()
}
