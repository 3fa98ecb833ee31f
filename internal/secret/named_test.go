package secret

import "testing"

func TestNamed(t *testing.T) {
	for _, test := range []struct{ name, value, want string }{
		{"DB_PASSWORD", "a", "***"},
		{"--token", "hunter2", "***"},
		{"TOKEN", "${TOKEN}", "${TOKEN}"},
		{"TOKEN", "${TOKEN:-abc}", "***"},
		{"", "--api-key=abc", "--api-key=***"},
		{"-e", "PGPASSWORD=abc", "PGPASSWORD=***"},
		{"-H", "X-Api-Key: hunter", "X-Api-Key: ***"},
		{"-c", "exec server --password abc --tools all", "exec server --password *** --tools all"},
		{"", "postgres://ann:p@ss@db/main", "postgres://ann:***@db/main"},
		{"url", "https://h/x/pull_requests?toolsets=all&key=abc", "https://h/x/pull_requests?toolsets=all&key=***"},
		{"-e", "TOOLSETS=repos,issues", "TOOLSETS=repos,issues"},
		{"-u", "ann:hunter", "ann:***"},
		{"", "ann:hunter@tcp(db)/main", "ann:***@tcp(db)/main"},
		{"-c", "KEY='a b' server", "KEY='***' server"},
		{"--no-auth", "forge-mcp", "forge-mcp"},
		{"JIRA_PROJECT_KEY", "SHOP", "SHOP"},
		{"-e", "JIRA_PROJECT_KEY=SHOP", "JIRA_PROJECT_KEY=SHOP"},
		{"TOKEN_SCOPES", "repo", "repo"},
		{"DB_PASSWORD_STAGING", "a", "***"},
		{"--no-auth", "--all-tools", "--all-tools"},
		{"", "server@3f2a9c1d7b4e8a60c5d1", "server@3f2a9c1d7b4e8a60c5d1"},
	} {
		if got := Named(test.name, test.value); got != test.want {
			t.Errorf("Named(%q, %q) = %q, want %q", test.name, test.value, got, test.want)
		}
	}
}
