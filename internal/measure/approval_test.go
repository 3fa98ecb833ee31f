package measure

import (
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
)

func TestTheApprovalShowsTheCommandAndNoPassword(t *testing.T) {
	server := &clients.Server{
		Own: clients.Entry{
			Command: "mysql", Args: []string{"-pletmein", "-P", "3306", "Server=db;Password=a&tail;"},
			Env: map[string]string{"DB_PASSWORD": "a&b tail", "NODE_OPTIONS": "--require=./x.js"},
		},
		Launch: launch.Spec{HeadersHelper: "curl -u ann:letmein host | run"},
	}
	const want = `'DB_PASSWORD=***' NODE_OPTIONS=--require=./x.js mysql '-p***' -P 3306 'Server=db;Password=***;' 'headersHelper=curl -u ann:*** host | run'`
	if got := DescribeCommand(host.Machine{}, server); got != want {
		t.Errorf("got %s", got)
	}
}
