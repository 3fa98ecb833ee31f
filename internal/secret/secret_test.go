package secret

import (
	"strings"
	"testing"

	"mcpbudget/internal/launch"
)

func TestArgs(t *testing.T) {
	for _, tt := range [][2]string{
		{"-y|@scope/server@1.2.3|--port|8080|/srv/data", ""},
		{"--token|${TOKEN}|--key-file|/etc/key.pem|--max-tokens|4000|--auth|oauth", ""},
		{"--api-key|hunter|--token=hunter|--accessToken|hunter", "--api-key|***|--token=***|--accessToken|***"},
		{"--token|${TOKEN:-hunter}", "--token|***"},
		{"--header|Authorization: Bearer hunter2|-H|X-Team:blue", "--header|Authorization: ***|-H|X-Team:***"},
		{"--header|Authorization: Bearer ${TOKEN}", ""},
		{"run|-e|TOKEN|-e|REGION=hunter2|image", "run|-e|TOKEN|-e|REGION=***|image"},
		{"postgresql://app:hun/t@er@db.test/main", "postgresql://app:***@db.test/main"},
		{"https://hunter2@host.test/v1/mcp?team=blue&apiKey=abc", "https://***@host.test/v1/mcp?team=***&apiKey=***"},
		{"https://host.test/s/Hunter-2-x/mcp", "https://host.test/s/***/mcp"},
		{"https://${HOST}/mcp?key=${KEY}", ""},
		{"-c|API_TOKEN=hunter exec server --password 'hunter'", "-c|API_TOKEN=*** exec server --password '***'"},
		{`--config|{"region":"eu","clientSecret":"hunter"}`, `--config|{"region":"eu","clientSecret":"***"}`},
		{"Server=db;User Id=app;Password=hunter;", "Server=db;User Id=app;Password=***;"},
		{"ghp_" + strings.Repeat("a", 36) + "|9f86d081884c7d659a2feaa0c55ad015", "***|***"},
	} {
		want := tt[1]
		if want == "" {
			want = tt[0]
		}
		if got := strings.Join(Args(strings.Split(tt[0], "|")), "|"); got != want {
			t.Errorf("Args(%s)\n got %s\nwant %s", tt[0], got, want)
		}
	}
}

func TestMaskerHidesEchoedValues(t *testing.T) {
	masker := Of(launch.Spec{
		Args:    []string{"--api-key", "from-flag", "mysql://app:p%40ss-word@db.test/main"},
		Env:     []string{"INHERITED_TOKEN=from-the-shell", "HOME=/home/someone", "EDITOR=an-editor"},
		Vars:    map[string]string{"TEAM": "from-a-variable", "LEVEL": "debug", "DATA": "/srv/data", "PEM_KEY": "first line\nsecond line"},
		Headers: map[string]string{"Authorization": "Bearer from-header1"},
		OAuth:   launch.OAuth{ClientSecret: "from-oauth"},
	})
	for _, tt := range [][2]string{
		{"from-flag p@ss-word from-the-shell from-a-variable from-header1 from-oauth second line", "*** *** *** *** *** *** ***"},
		{"debug an-editor cannot open /srv/data in /home/someone", "debug an-editor cannot open /srv/data in /home/someone"},
		{"Invalid token: please set it. Bearer token missing", "Invalid token: please set it. Bearer token missing"},
		{"request failed: password=other1 at https://host.test/mcp.", "request failed: password=*** at https://host.test/mcp."},
	} {
		if got := masker.Text(tt[0]); got != tt[1] {
			t.Errorf("Text(%q)\n got %q\nwant %q", tt[0], got, tt[1])
		}
	}
}

func TestLiteral(t *testing.T) {
	for _, tt := range []struct {
		name, value string
		want        bool
	}{
		{"GITHUB_TOKEN", "ghp_" + strings.Repeat("a1", 18), true},
		{"ANYTHING", "ghp_" + strings.Repeat("a1", 18), true},
		{"Authorization", "Bearer k3J9x0aQ72", true},
		{"", "postgres://app:s3cr3t-pw@db.test/main", true},
		{"", "https://host.test/mcp?apiKey=k3J9x0aQ72", true},
		{"", "--token=k3J9x0aQ72", true},
		{"API_KEY", "${API_KEY}", false},
		{"Authorization", "Bearer ${env:TOKEN}", false},
		{"API_KEY", "<your key>", false},
		{"API_KEY", "your-api-key", false},
		{"SLACK_BOT_TOKEN", "xoxb-dummy", false},
		{"API_KEY", "SET_THIS_FIRST", false},
		{"API_KEY", "dummy", false},
		{"API_KEY", "", false},
		{"KEY_FILE", "keys/service-1.json", false},
		{"", "postgres://postgres:postgres@localhost/dev", false},
		{"COMMIT", "9f86d081884c7d659a2feaa0c55ad015", false},
	} {
		if got := Literal(tt.name, tt.value); got != tt.want {
			t.Errorf("Literal(%q, %q) = %v", tt.name, tt.value, got)
		}
	}
}
