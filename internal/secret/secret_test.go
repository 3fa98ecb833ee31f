package secret

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
)

func TestArgs(t *testing.T) {
	for _, tt := range [][2]string{
		{"-y|@scope/server@1.2.3|--port|8080|/srv/data", ""},
		{"--token|${TOKEN}|--key-file|/etc/key.pem|--max-tokens|4000|--auth|oauth", ""},
		{"--api-key|hunter|--token=hunter|--accessToken|hunter", "--api-key|***|--token=***|--accessToken|***"},
		{"--token|${TOKEN:-hunter}|${A:-sk-hunterhunterhunter}", "--token|***|${A:-***}"},
		{"--header|Authorization: Bearer hunter2|-H|X-Team:blue", "--header|Authorization: ***|-H|X-Team:***"},
		{"--header|Authorization: Bearer ${TOKEN}", ""},
		{"run|-e|TOKEN|-e|TEAM=hunter2|image", "run|-e|TOKEN|-e|TEAM=***|image"},
		{"postgresql://app:hun/t@er@db.test/main", "postgresql://app:***@db.test/main"},
		{"https://hunter2@host.test/v1/mcp?team=blue&apiKey=abc", "https://***@host.test/v1/mcp?team=***&apiKey=***"},
		{"https://host.test/s/Hunter-2-x/mcp", "https://host.test/s/***/mcp"},
		{"https://host.test/oauth2/aB3xK9/v1beta1", "https://host.test/oauth2/***/v1beta1"},
		{"https://${HOST}/mcp?key=${KEY}", ""},
		{"-c|API_TOKEN=hunter exec server --password 'hunter'", "-c|API_TOKEN=*** exec server --password '***'"},
		{`--config|{"region":"eu","clientSecret":"hunter"}`, `--config|{"region":"eu","clientSecret":"***"}`},
		{"Server=db;User Id=app;Password=hunter;", "Server=db;User Id=app;Password=***;"},
		{`KEY='two words' run --password "a, b; c" --port 1`, `KEY='***' run --password "***" --port 1`},
		{`{"password":"a \"b\" c","n":"{\"token\":\"a b\",\"x\":1}"}`, `{"password":"***","n":"{\"token\":\"***\",\"x\":1}"}`},
		{`TOKEN="$(fetch it)" KEY="a $(run this)"`, `TOKEN="$(fetch it)" KEY="***$(run this)"`},
		{"-u|ann:hunter|--user=ann:hunter|app:hun:ter@tcp(db:3306)/main|API_KEY2=hunter", "-u|ann:***|--user=ann:***|app:***@tcp(db:3306)/main|API_KEY2=***"},
		{`-u|1000:1000|-u|C:\server.py|-u|https://host.test|npm:server@1|-e|NODE_ENV=production`, ""},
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

func TestMaskerHidesEverySpelling(t *testing.T) {
	masker := Of(launch.Spec{
		Args: []string{"-p", "hunter2", "Hunter-5"},
		Env:  []string{"SHORT_TOKEN=hunter3", "DATABASE_URL=postgres://app:inherited@db.test", "AUTH=Bearer abcdefgh"},
		Vars: map[string]string{"API_KEY": `a/b+c "é&!`, "TEAM": "hunter4"},
	})
	for _, text := range []string{
		"hunter2", "hunter3", "hunter4", "Hunter-5", "inherited", "abcdefgh",
		`a/b+c \"é&!`, `a/b+c \"\u00e9&!`, `a/b+c \"é\u0026!`,
		"a%2Fb%2Bc+%22%C3%A9%26%21", "a%2Fb%2Bc%20%22%C3%A9%26%21", "a/b%2Bc%20%22%C3%A9%26%21", "a%2Fb%2Bc%20%22%C3%A9%26!",
		"aHVudGVyMg==",
	} {
		if got := masker.Text(text); got != Mask {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
	for user, want := range map[string]string{"me:": "bWU6***", "ann:": "YW5uOm***I=", "anna:": "YW5uYTp***"} {
		if got := masker.Text(base64.StdEncoding.EncodeToString([]byte(user + "hunter2"))); got != want {
			t.Errorf("after %s got %q, want %q", user, got, want)
		}
	}
}

func TestMaskerKeepsOrdinaryErrors(t *testing.T) {
	masker := Of(launch.Spec{
		Args: []string{"-p", "server2@1.0", "-e", "PGHOST=db.internal", "-e", "NEO4J_URI", "context7-mcp"},
		Vars: map[string]string{"NODE_ENV": "production", "DB_HOST": "localhost", "AWS_REGION": "eu-west-1", "PASSWORD": "test"},
	})
	for _, text := range []string{
		"cannot reach localhost:5432 or db.internal in eu-west-1 in production",
		"server2@1.0 is not the latest; see testing",
		"context7-mcp needs NEO4J_URI",
		"SyntaxError: Unexpected token: }",
		"ENOTEMPTY: rename '/home/ann/.npm/_npx/9833c18b2d85bc59/node_modules/zod'",
	} {
		if got := masker.Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
	if got := masker.Text("refused test."); got != "refused ***." {
		t.Errorf("got %q", got)
	}
}

func TestValue(t *testing.T) {
	for value, shown := range map[string]bool{
		"${TOKEN}": true, "Bearer ${env:TOKEN}": true, "Bearer $TOKEN": true,
		"": false, "a": false, "$ECRET": false, "${TOKEN:-abc}": false, "abc${TOKEN}": false, "${A}abc${B}": false,
	} {
		if got := Value(value); (got == value) != shown {
			t.Errorf("Value(%q) = %q", value, got)
		}
	}
}

// BenchmarkOddText should show the same speed at both sizes.
func BenchmarkOddText(b *testing.B) {
	masker := Of(launch.Spec{Vars: map[string]string{"KEY": "aaaa"}})
	for _, unit := range []string{"a", "a=", "a=${", "key='", "a://:@", "a:@", "--key ", "key=a&", "-u a -p ", "a/a@", "jdbc:a@ ", `'" -`, "a1b2c3d4e5f6g7h8 "} {
		for _, size := range []int{1 << 16, 1 << 19} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					masker.Text(text)
				}
			})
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
		{"TOKEN", "${TOKEN:-k3J9x0aQ72}", true},
		{"API_KEY", "k3J9x0HeReaQ72b8Zp4", true},
		{"TOKEN_FOR_STAGING", "k3J9x0aQ72b8Zp4L7m", true},
		{"DB_PASSWORD_STAGING", "autumn-2026", true},
		{"--auth", "ci:autumn-2026", true},
		{"TOKEN", "${TOKEN:-}", false},
		{"--auth", "azure-cli", false},
		{"--no-auth", "forge-mcp-2", false},
		{"--ssh-key", "keys/deploy.pem", false},
		{"", "--auth-provider=azure-ad", false},
		{"GOOGLE_APPLICATION_CREDENTIALS", "service-account.json", false},
		{"SONAR_PROJECT_KEY", "acme_shop-api", false},
		{"FIREBASE_AUTH_DOMAIN", "shop.firebaseapp.com", false},
		{"AUTH_CLIENT_ID", "0a1b2c3d-1111-2222-3333-444455556666", false},
		{"STRIPE_PUBLISHABLE_KEY", "pk_test_k3J9x0aQ72b8Zp4L7m", false},
		{"TOKEN_TTL", "86400000", false},
		{"API_KEY", "my-api-key", false},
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
