// Command sample runs one of the servers that servers.json lists.
package main

import "mcpbudget/internal/sampleserver"

func main() { sampleserver.Main() }
