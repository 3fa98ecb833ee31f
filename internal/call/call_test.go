package call

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/host"
	"mcpbudget/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// run calls a tool of a personal server, whose user gives this answer to any question.
func run(t *testing.T, server *testserver.Server, tool string, answer bool) (result Result, err error) {
	t.Helper()
	home := t.TempDir()
	entry, _ := json.Marshal(append([]string{server.Command}, server.Args...))
	command, args, _ := strings.Cut(string(entry[1:]), ",")
	config := `{"mcpServers": {"raw": {"command": ` + command + `, "args": [` + args + `}}}`
	if err := os.WriteFile(filepath.Join(home, ".claude.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	err = Run(t.Context(), Options{
		Machine: host.New(home, server.Dir, []string{"GORACE=atexit_sleep_ms=0"}), Server: "raw", Tool: tool,
		Ask: func(string) bool { return answer }, Print: func(given Result) error { result = given; return nil },
	})
	return result, err
}

func TestResultKeepsItsBytes(t *testing.T) {
	result, err := run(t, testserver.New(t), "faithful", true)
	if err != nil || result.JSON != testserver.Faithful || result.Failed() {
		t.Fatalf("got %s, %v", result.JSON, err)
	}
	text, omitted := result.Text()
	if text != `{"id":9007199254740993,"ratio":1.10}`+"\n" || !slices.Equal(omitted, []string{"image", "hologram"}) {
		t.Errorf("Text() = %q, %q", text, omitted)
	}
}

func TestErrorResponseIsTheToolsErrorWithItsSignature(t *testing.T) {
	result, err := run(t, testserver.New(t), "strict", true)
	if text, _ := result.Text(); err != nil || !result.Failed() || !strings.Contains(text, "count is wrong") || !strings.Contains(result.Signature, "strict") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestCrashIsNoResult(t *testing.T) {
	if _, err := run(t, testserver.New(t), "crash", true); err == nil || !strings.Contains(err.Error(), "out of cheese") {
		t.Errorf("got %v", err)
	}
}

func TestDeclinedCallIsNotSent(t *testing.T) {
	server := testserver.New(t)
	_, err := run(t, server, "log", false)
	testserver.Eventually(t, "the server's end", func() bool { return server.Running() == 0 })
	if calls := server.Events("tools/call"); err == nil || calls != nil {
		t.Errorf("got %v, and the calls %q", err, calls)
	}
}

func TestMarksThatNeedAYes(t *testing.T) {
	for definition, asks := range map[string]bool{
		`{"annotations":{"readOnlyHint":true}}`:                                                    false,
		`{"annotations":{"readOnlyHint":"true"}}`:                                                  true,
		`{"annotations":{"readOnlyHint":true,"destructiveHint":true}}`:                             true,
		`{"annotations":{"readOnlyHint":true},"_meta":{"anthropic/requiresUserInteraction":true}}`: true,
	} {
		if v := new(guard).judge(new(catalog.ParseTool(definition))); (v.question != "") != asks {
			t.Errorf("%s: %+v", definition, v)
		}
	}
}

func TestArgumentsAsPeopleSaveThem(t *testing.T) {
	if got, err := parseArguments([]byte("\ufeff{\r\n \"a\": 1.10\r\n}\r\n")); got != `{"a":1.10}` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"{} {}", "null", "{\"a\":\"\xff\"}", `{"a":` + strings.Repeat("[", 20_000)} {
		if got, err := parseArguments([]byte(bad)); err == nil {
			t.Errorf("%.20q gave %.20q", bad, got)
		}
	}
}

func TestEmptyTextPrintsNothing(t *testing.T) {
	if text, _ := (Result{JSON: `{"content":[{"type":"text","text":""}],"structuredContent":{"content":""}}`}).Text(); text != "" {
		t.Errorf("got %q", text)
	}
}
