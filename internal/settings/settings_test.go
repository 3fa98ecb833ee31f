package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mcpbudget/internal/launch"
)

func parse(source string) (Settings, error) {
	settings := defaults()
	err := settings.read("f", []byte(source))
	return settings, err
}

func TestEveryKeyAsPeopleSaveIt(t *testing.T) {
	source := `{ // limits
		"$schema": "x", "budget": "12.5%", "serverBudget": "4000", "window": 1e6, "encoding": "cl100k_base", "threshold": 0,
		"servers": {"a.b": {"lazy": false, "mode": "passthrough", "pin": ["x*"], "budget": 0, "estimate": 9, "idleTimeout": 0}},
		"rules": {"one": "off", "two": false, "three": "on"},
		"settings": {"mode": "passthrough", "idleTimeout": 1.5, "startupTimeout": 250, "logLevel": "warn", "prefixTools": true,},
	}`
	want := Settings{
		Budget: Budget{Percent: 12.5, Given: true}, ServerBudget: Budget{Tokens: 4000, Given: true},
		Window: 1_000_000, Encoding: "cl100k_base",
		Servers: map[string]Server{"a.b": {
			Lazy: new(false), Mode: launch.Passthrough, Pin: []string{"x*"}, Budget: Budget{Given: true},
			Estimate: 9, IdleTimeout: launch.Never, Place: Place{"f", 3},
		}},
		Off:   map[string]bool{"one": true, "two": true},
		Rules: map[string]Place{"one": {"f", 4}, "two": {"f", 4}, "three": {"f", 4}},
		Mode:  launch.Passthrough, IdleTimeout: 1500 * time.Millisecond, StartupTimeout: 250 * time.Millisecond,
		LogLevel: "warn", PrefixTools: true,
	}
	for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
		got, err := parse(saved)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", saved, err, diff)
		}
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		"{\n\"budgte\": 1}":                      `f:2: unknown key "budgte"; did you mean "budget"?`,
		`{"servers": {"a": {"estimat": 1}}}`:     `f:1: unknown key "servers.a.estimat"; did you mean "estimate"?`,
		`{"idleTimeout": 1}`:                     `f:1: unknown key "idleTimeout"; it belongs under "settings"`,
		`{"settings": {"zzzzzz": 1}}`:            `f:1: unknown key "settings.zzzzzz"; the keys here are mode, idleTimeout, startupTimeout, logLevel, prefixTools`,
		`{"budget": "120%"}`:                     `f:1: "budget" must be ` + wantBudget,
		`{"window": "big"}`:                      `f:1: "window" must be a whole number of tokens from 1 to 1,000,000,000`,
		`{"settings": {"mode": "hub"}}`:          `f:1: "settings.mode" must be one of "outline", "names", "passthrough", "tool-search"`,
		`{"rules": {"heavy-tool": "warning"}}`:   `f:1: "rules.heavy-tool" must be "off" or "on"`,
		`{"servers": {"a": {"lazy": "SECRET"}}}`: `f:1: "servers.a.lazy" must be true or false`,
		"\n[]":                                   `f:2: the settings must be an object`,
	} {
		if _, err := parse(source); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestValidKeysSurviveAMistake(t *testing.T) {
	got, err := parse(`{"window": -1, "threshold": 5, "servers": {"a": {"pin": ["x", 1]}}}`)
	if err == nil || got.Window != 200_000 || got.Threshold != 5 || len(got.Servers["a"].Pin) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBudget(t *testing.T) {
	for text, want := range map[string]int{"20000": 20000, "0": 0, "10%": 20000, "0.57%": 1140, "100%": 200_000} {
		var budget Budget
		if err := budget.Set(text); err != nil || budget.In(200_000) != want || budget.String() != text {
			t.Errorf("%s: %d tokens, spelled %s, %v; want %d", text, budget.In(200_000), &budget, err, want)
		}
	}
	for _, text := range []string{"", "%", "-1", "-1%", "1.5", "NaN", "NaN%", "Inf", "20k", "20,000", "1e30"} {
		if new(Budget).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestLoadLaysTheProjectOverTheUser(t *testing.T) {
	top := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(top, "config"))
	for path, content := range map[string]string{
		"config/mcpbudget/config.json": `{"window": 1, "threshold": 1, "servers": {"a": {"pin": ["u"], "estimate": 1}}}`,
		"root/" + FileName:             `{"window": 2, "servers": {"a": {"pin": ["p"]}}}`,
		"root/app/" + FileName:         `{"window": 3}`,
		FileName:                       `{"window": 4}`,
	} {
		path = filepath.Join(top, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		dir, root         string
		sharedOnly        bool
		window, threshold int
		server            Server
	}{
		{"root/lib", "root", false, 2, 1, Server{Pin: []string{"u", "p"}, Estimate: 1}},
		{"root/app/src", "root", false, 3, 1, Server{Pin: []string{"u"}, Estimate: 1}},
		{"root/app/src", "root", true, 2, 1000, Server{Pin: []string{"p"}}},
		{"other", "other", true, 200_000, 1000, Server{}},
	} {
		got, err := Load(Sources{Dir: filepath.Join(top, test.dir), Root: filepath.Join(top, test.root), SharedOnly: test.sharedOnly})
		diff := cmp.Diff(test.server, got.Servers["a"], cmpopts.IgnoreTypes(Place{}))
		if err != nil || got.Window != test.window || got.Threshold != test.threshold || diff != "" {
			t.Errorf("%+v: window %d, threshold %d, %v\n%s", test, got.Window, got.Threshold, err, diff)
		}
	}
}

func TestCompleteKeepsFlags(t *testing.T) {
	settings, _ := parse(`{"servers": {"a": {"mode": "passthrough", "pin": ["p"], "idleTimeout": "1h"}}}`)
	got := settings.Complete(launch.Proxy{Pin: []string{"f"}, IdleTimeout: launch.Never}, "a")
	want := launch.Proxy{
		Mode: launch.Passthrough, Pin: []string{"f", "p"},
		IdleTimeout: launch.Never, StartupTimeout: 30 * time.Second, LogLevel: "info",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
