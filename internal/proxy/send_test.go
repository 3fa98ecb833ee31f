package proxy

import (
	"testing"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/era"
)

func TestWhichResultsTheClientComesBackFor(t *testing.T) {
	modern, legacy := &call{Request: era.Request{Modern: true}}, &call{Request: era.Request{Task: true}}
	equal(t, modern.followUp(era.Complete, "{}"), backend.NoFollowUp)
	equal(t, modern.followUp(era.InputRequired, "{}"), backend.RetryFollows)
	equal(t, modern.followUp(era.Task, "{}"), backend.TaskFollows)
	equal(t, legacy.followUp(era.Complete, `{"task":{"taskId":"1"}}`), backend.TaskFollows)
}
