package rewrite_test

import (
	"testing"

	"mcpbudget/internal/sampleserver"
)

func TestMain(m *testing.M) { sampleserver.RunTests(m.Run) }
