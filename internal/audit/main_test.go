package audit

import (
	"testing"

	"mcpbudget/internal/sampleserver"
)

func TestMain(m *testing.M) { sampleserver.RunTests(m.Run) }
