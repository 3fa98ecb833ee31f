package secret

import "testing"

func TestSuspect(t *testing.T) {
	for _, test := range []struct {
		name, value string
		want        bool
	}{
		{"DB_PASSWORD", "hunter2", true},
		{"", "postgres://ann:swordfish@db/main", true},
		{"", "https://h.test/s/a1b2c3d4e5f6a7b8c9d0/mcp", true},
		{"", "-psup3rsecret", true},
		{"", "scott/swordfish@orcl", true},
		{"JIRA_PROJECT_KEY", "SHOPFRONT", false},
		{"-e", "JIRA_PROJECT_KEY=SHOPFRONT", false},
		{"FORGE", "a1b2c3d4e5f6a7b8c9d0", true},
		{"TOKEN", "${TOKEN:-a1b2c3d4e5f6}", true},
		{"TOKEN", "${TOKEN}", false},
		{"Authorization", "Bearer ${TOKEN}", false},
		{"TOKEN", "<your token>", false},
		{"BOT_TOKEN", "xoxb-dummy", false},
		{"", "https://h.test/mcp?toolsets=everything", false},
		{"", "@scope/server-name@1.22.3", false},
	} {
		if got := Suspect(test.name, test.value); got != test.want {
			t.Errorf("Suspect(%q, %q) = %t", test.name, test.value, got)
		}
	}
}
