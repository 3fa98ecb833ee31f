package analyze_test

import (
	"context"
	"fmt"
	"log"

	"mcpbudget/analyze"
	"mcpbudget/internal/sampleserver"
)

func ExampleAudit() {
	report, err := analyze.Audit(context.Background(), analyze.Options{Command: sampleserver.Command("clock")})
	if err != nil {
		log.Fatal(err)
	}
	server := report.Clients[0].Servers[0]
	fmt.Println(server.Status, server.Tokens)
	for _, tool := range server.Tools {
		fmt.Println(tool.Name, tool.Tokens)
	}
	// Output:
	// measured 118
	// convert_time 68
	// get_time 50
}
