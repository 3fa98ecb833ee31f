package backend

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAServerIsBusyWhileItsClientMayComeBackToIt(t *testing.T) {
	for followUp, busy := range map[FollowUp]bool{NoFollowUp: false, RetryFollows: true, TaskFollows: true} {
		synctest.Test(t, func(t *testing.T) {
			r := &run{server: &Server{}}
			r.expect(followUp, false)
			time.Sleep(59 * time.Minute)
			if r.busy() != busy {
				t.Errorf("follow-up %d: busy is %t after 59 minutes", followUp, !busy)
			}
			time.Sleep(time.Minute)
			if r.busy() {
				t.Errorf("follow-up %d: still busy after an hour", followUp)
			}
		})
	}
}
