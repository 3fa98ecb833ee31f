package analyze_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/internal/userdir"
)

const secret = "s3cr3t-from-the-caller"

// callersMachine returns options for a home whose one server takes its argument and a secret from the environment.
func callersMachine(t *testing.T) analyze.Options {
	t.Helper()
	command := sampleserver.Command("${SAMPLE}")
	entry := map[string]any{"command": command[0], "args": command[1:], "env": map[string]string{"API_TOKEN": "${API_TOKEN}"}}
	config, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"mine": entry}})
	home := t.TempDir()
	if err := os.CopyFS(home, fstest.MapFS{".claude.json": {Data: config}, "xdg/mcpbudget/config.json": {Data: []byte(`{"window": 5000}`)}}); err != nil {
		t.Fatal(err)
	}
	return analyze.Options{Dir: t.TempDir(), Home: home, Environ: []string{"SAMPLE=clock", "API_TOKEN=" + secret, "XDG_CONFIG_HOME=" + home + "/xdg"}}
}

func TestACallerGivesTheHomeAndTheEnvironment(t *testing.T) {
	options := callersMachine(t)
	report := audit(t, options)
	server := report.Clients[0].Servers[0]
	if server.Status != analyze.Measured || server.Scope != analyze.UserScope || server.Mode != analyze.Direct || report.Window != 5000 {
		t.Fatalf("in a window of %d: %+v", report.Window, server)
	}
	options.NoStart = true
	if status := audit(t, options).Clients[0].Servers[0].Status; status != analyze.Measured {
		t.Errorf("from the cache the server is %s", status)
	}
	if err := os.RemoveAll(userdir.CacheIn(options.Home)); err != nil {
		t.Fatal(err)
	}
	if reason := audit(t, options).Clients[0].Servers[0].Reason; reason != analyze.NotMeasured {
		t.Errorf("the cache is not in the given home: without that one, the reason is %q", reason)
	}
	if _, err := analyze.Audit(t.Context(), analyze.Options{Home: "relative"}); err == nil {
		t.Error("a relative home is accepted")
	}
}

func TestNotEvenReflectionReachesASecret(t *testing.T) {
	seen := map[uintptr]bool{}
	var visit func(place string, value reflect.Value)
	visit = func(place string, value reflect.Value) {
		switch value.Kind() {
		case reflect.String:
			if strings.Contains(value.String(), secret) {
				t.Errorf("%s holds the secret", place)
			}
		case reflect.Pointer:
			if !seen[value.Pointer()] {
				seen[value.Pointer()] = true
				visit(place, value.Elem())
			}
		case reflect.Interface:
			visit(place, value.Elem())
		case reflect.Struct:
			for i := range value.NumField() {
				visit(place+"."+value.Type().Field(i).Name, value.Field(i))
			}
		case reflect.Slice, reflect.Map:
			for _, element := range value.Seq2() {
				visit(place, element)
			}
		}
	}
	visit("Report", reflect.ValueOf(audit(t, callersMachine(t))))
}

func TestPublicConstantsAreThoseUsedInside(t *testing.T) {
	public := fmt.Sprintln(analyze.Direct, analyze.Outline, analyze.Names, analyze.Passthrough, analyze.ToolSearch, analyze.Hub, analyze.Isolated,
		analyze.UserScope, analyze.ProjectScope, analyze.LocalScope, analyze.PluginScope, analyze.ManagedScope)
	inside := fmt.Sprintln(launch.Direct, launch.Outline, launch.Names, launch.Passthrough, launch.ToolSearch, launch.Hub, launch.Isolated,
		clients.User, clients.Project, clients.Local, clients.Plugin, clients.Managed)
	if public != inside || !(analyze.Finding{Rule: clients.UnsupportedConfig}).IsUnsupportedConfig() {
		t.Errorf("public: %sinside: %s", public, inside)
	}
}
