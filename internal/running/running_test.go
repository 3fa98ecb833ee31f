package running

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/running/slot"
)

func TestDetailsOfALargeHubFitAndKeepTheTotal(t *testing.T) {
	servers := make([]Server, 100)
	for at := range servers {
		servers[at] = Server{Name: "s", State: Failed, Calls: 2, LastError: strings.Repeat("<", 5000), LastErrorAt: time.Unix(int64(at+1), 0)}
	}
	text := Details(servers, true)
	var got details
	if err := json.Unmarshal([]byte(text), &got); err != nil || len(text) > slot.MaxDetails {
		t.Fatalf("%d bytes: %v", len(text), err)
	}
	if total := got.Total; total.Calls != 200 || total.State != Failed || total.LastErrorAt.Unix() != 100 || got.Servers == nil {
		t.Errorf("total = %+v, with %d servers", total, len(got.Servers))
	}
}
