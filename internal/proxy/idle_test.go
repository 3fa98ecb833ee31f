package proxy

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAServerIsBusyWhileItsClientMayComeBackToIt(t *testing.T) {
	for name, c := range map[string]struct {
		call               *call
		resultType, result string
		busy               bool
	}{
		"a finished call":     {&call{modern: true}, complete, `{}`, false},
		"a request for input": {&call{modern: true}, inputRequired, `{}`, true},
		"a modern task":       {&call{modern: true}, "task", `{}`, true},
		"a legacy task":       {&call{task: true}, "", `{"task":{"taskId":"1"}}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, r := &proxy{}, &run{server: &server{}}
				r.noteResult(c.call, c.resultType, c.result)
				time.Sleep(59 * time.Minute)
				equal(t, p.busy(r), c.busy)
				time.Sleep(time.Minute)
				equal(t, p.busy(r), false)
			})
		})
	}
}
