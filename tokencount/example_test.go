package tokencount_test

import (
	"fmt"
	"log"

	"mcpbudget/tokencount"
)

func ExampleCounter_Tool() {
	counter, err := tokencount.New(tokencount.O200k)
	if err != nil {
		log.Fatal(err)
	}
	schema := `{"type": "object", "properties": {"zone": {"type": "string"}}}`
	fmt.Println(tokencount.Form("get_time", "Get the current time", schema))
	fmt.Println(counter.Tool("get_time", "Get the current time", schema), "tokens")
	// Output:
	// {"name":"get_time","description":"Get the current time","input_schema":{"type":"object","properties":{"zone":{"type":"string"}}}}
	// 29 tokens
}
