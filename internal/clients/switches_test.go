package clients_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/workspace"
)

const oneServer = `{"mcpServers": {"s": {"command": "x"}}}`

// canImitate is false where a fixture cannot stand in a Unix folder.
func canImitate(system string) bool { return runtime.GOOS != "windows" || system == "windows" }

// quoted writes text as a JSON string, with @ for the scratch folder.
func quoted(f *machinetest.Fixture, text string) string {
	out, _ := json.Marshal(f.Full(text))
	return string(out)
}

func TestGeminiTrustByEachSystemsPaths(t *testing.T) {
	const windowsDir, macDir = `C:\Users\Jo\App`, "/Users/Jo/App"
	for _, c := range []struct {
		system, dir, answers, environ string
		trusted, refused              bool
	}{
		{"windows", windowsDir, `"c:/users/jo/app": "DO_NOT_TRUST"`, "", false, true},
		{"windows", windowsDir, `"C:\\Users\\Jo\\": "DO_NOT_TRUST"`, "", false, true},
		{"windows", windowsDir, `"c:/": "DO_NOT_TRUST", "c:/users/jo": "TRUST_FOLDER"`, "", true, false},
		{"windows", windowsDir, `"c:/users/jo/ap": "TRUST_FOLDER"`, "", false, false},
		{"darwin", macDir, `"/users/jo/app": "DO_NOT_TRUST", "/users": "TRUST_FOLDER"`, "", false, true},
		{"darwin", macDir, `"/users/jo/other": "TRUST_PARENT"`, "", true, false},
		{"linux", macDir, `"/users/jo/app": "TRUST_FOLDER"`, "", false, false},
		{"linux", macDir, `"/": "DO_NOT_TRUST"`, "", false, true},
		{"linux", macDir, `"/": "TRUST_FOLDER" oops`, "", false, true},
		{"linux", macDir, `"/": "DO_NOT_TRUST"`, "GEMINI_CLI_TRUST_WORKSPACE=true", true, false},
		{"linux", macDir, `"/": "TRUST_FOLDER"`, "GEMINI_CLI_TRUST_WORKSPACE=false", false, true},
		{"linux", macDir, `"/": "TRUST_FOLDER"`, "GEMINI_RESTRICTED_MODE=true", false, true},
		{"linux", macDir, `"/": "TRUST_FOLDER"`, "GEMINI_CLI_TRUSTED_FOLDERS_PATH=@/other.json", false, true},
	} {
		if !canImitate(c.system) {
			continue
		}
		f := machinetest.Lay(t, "-- other.json --\n"+`{"/": "DO_NOT_TRUST"}`, c.environ)
		f.OS, f.Dir = c.system, c.dir
		f.Write("home/.gemini/settings.json", oneServer)
		f.Write("home/.gemini/trustedFolders.json", "{"+c.answers+"}")
		w := f.Load(workspace.Options{})
		if trusted, _ := clients.GeminiTrust(clients.NewEnv(w.Project, clients.Request{})); trusted != c.trusted || (w.Servers[0].State == clients.Off) != c.refused {
			t.Errorf("%+v: trusted is %v, and the server: %v", c, trusted, machinetest.Summary(w))
		}
	}
}

func TestGeminiTrustFollowsLinks(t *testing.T) {
	f := machinetest.Lay(t, "-- project/.gemini/settings.json --\n"+oneServer)
	machinetest.Symlink(t, f.Path("project"), f.Path("link"))
	for key, dir := range map[string]string{"@/project": "link", "@/link": "project"} {
		f.Dir = f.Path(dir)
		f.Write("home/.gemini/trustedFolders.json", "{"+quoted(f, key)+`: "DO_NOT_TRUST"}`)
		f.Want(machinetest.Summary(f.Load(workspace.Options{})), "gemini project s: off: Gemini CLI is told not to trust this folder")
	}
}

func TestGeminiExtensionSwitchesByEachSystemsPaths(t *testing.T) {
	for _, c := range []struct {
		system, dir, patterns string
		want                  clients.State
	}{
		{"windows", `C:\Users\Jo\App`, `"!/C:/users/Jo/*"`, clients.Off},
		{"windows", `C:\Users\Jo`, `"!/C:/Users/Jo/*"`, clients.Off},
		{"windows", `C:\Users\Jo\App`, `"!/C:/Users/Jo/*", "/C:/Users/Jo/App/"`, clients.Active},
		{"windows", `C:\Users\Joe`, `"!/C:/Users/Jo/*"`, clients.Active},
		{"darwin", "/users/jo/app", `"!/Users/Jo/*"`, clients.Off},
		{"linux", "/users/jo/app", `"!/Users/Jo/*"`, clients.Active},
	} {
		if !canImitate(c.system) {
			continue
		}
		f := machinetest.Lay(t, "-- home/.gemini/extensions/e/gemini-extension.json --\n"+oneServer)
		f.OS, f.Dir = c.system, c.dir
		f.Write("home/.gemini/extensions/extension-enablement.json", `{"e": {"overrides": [`+c.patterns+`]}}`)
		if w := f.Load(workspace.Options{}); w.Servers[0].State != c.want {
			t.Errorf("%+v: %v", c, machinetest.Summary(w))
		}
	}
}

func TestCodexTrustByEachSystemsPaths(t *testing.T) {
	for _, c := range []struct {
		system, dir, key string
		want             clients.State
	}{
		{"windows", "project", "PROJECT", clients.Active},
		{"darwin", "PROJECT", "project", clients.Active},
		{"darwin", "project", "PROJECT", clients.Off},
		{"linux", "project", "PROJECT", clients.Off},
	} {
		f := machinetest.Lay(t, "-- project/.codex/config.toml --\n[mcp_servers.s]\ncommand = 'x'\n")
		f.OS, f.Dir = c.system, f.Path(c.dir)
		f.Write("home/.codex/config.toml", fmt.Sprintf("[projects.'%s']\ntrust_level = 'trusted'\n", f.Path(c.key)))
		if w := f.Load(workspace.Options{}); w.Servers[0].State != c.want {
			t.Errorf("%+v: %v", c, machinetest.Summary(w))
		}
	}
}

func TestTheCaseOnDiskIsKeptWhereTwoFoldersDifferOnlyInIt(t *testing.T) {
	f := machinetest.Lay(t, "-- App/a --\n-- app/a --\n")
	if entries, _ := os.ReadDir(f.Top); len(entries) < 3 {
		t.Skip("this file system ignores case")
	}
	onMac := func(dir string) string { return host.Machine{OS: "darwin", Dir: dir}.LaunchDir() }
	f.Want([]string{onMac(f.Path("app")), onMac(f.Path("App")), onMac(f.Path("PROJECT/New"))}, "@/app\n@/App\n@/project/New")
}

func TestVSCodeSwitches(t *testing.T) {
	f := machinetest.Lay(t, `
-- project/.vscode/mcp.json --
{"servers": {"db": {"command": "project"}, "on": {"command": "x"}}}
-- project/.mcp.json --
{"mcpServers": {"both": {"command": "x"}}}
-- home/.config/Code/User/mcp.json --
{"servers": {"db": {"command": "personal"}, "off": {"command": "x"}, "here": {"command": "x"}}}
-- home/.config/Code/User/workspaceStorage/1/workspace.json --
{"folder": "file://@/project"}
-- home/.config/Code/User/workspaceStorage/2/workspace.json --
{"folder": "file://@/other"}
-- home/.copilot/mcp-config.json --
{"mcpServers": {"cli": {"command": "x"}, "kept": {"command": "x"}}}
-- home/.copilot/settings.json --
{"disabledMcpServers": ["cli", "both", "on"]}
`)
	const user = "home/.config/Code/User/"
	f.FollowHostPaths()
	writeState(f, user+"globalStorage/state.vscdb", map[string]string{
		"mcp.enablement":                  `[["mcp.config.usrlocal.off", false], ["mcp.config.usrlocal.here", false], ["mcp.config.usrlocal.on", false]]`,
		"chat.enablementMigratedProfiles": `["merged"]`,
	})
	writeState(f, user+"workspaceStorage/1/state.vscdb", map[string]string{
		"mcp.enablement": `[["mcp.config.ws0.db", false], ["workspace-dot-mcp.0.both", false], ["mcp.config.usrlocal.here", true], 7, ["mcp.config.ws0.on"]]`,
	})
	writeState(f, user+"workspaceStorage/2/state.vscdb", map[string]string{"mcp.enablement": `[["mcp.config.ws0.on", false]]`})
	f.Want(machinetest.Summary(f.Load(workspace.Options{})), `
		claude-code project both: x
		vscode project db: off: switched off in VS Code
		vscode project on: x
		vscode project both: off: switched off in VS Code
		vscode user db: personal
		vscode user off: off: switched off in VS Code
		vscode user here: x
		vscode user cli: off: listed in the Copilot CLI's disabledMcpServers
		vscode user kept: x
		copilot project both: off: listed in the Copilot CLI's disabledMcpServers
		copilot user cli: off: listed in the Copilot CLI's disabledMcpServers
		copilot user kept: x`)
	if slices.ContainsFunc(f.Load(workspace.Options{SharedOnly: true}).Servers, func(server *clients.Server) bool { return server.State != clients.Active }) {
		t.Error("a personal switch has reached the gate")
	}

	for profile, want := range map[string]clients.State{"own": clients.Active, "merged": clients.Off} {
		f.Write(user+"globalStorage/storage.json", `{"profileAssociations": {"workspaces": {`+quoted(f, "file://@/project")+`: "`+profile+`"}}}`)
		writeState(f, user+"profiles/"+profile+"/"+"globalStorage/state.vscdb", map[string]string{"mcp.enablement": `[["mcp.config.ws0.on", false]]`})
		if w := f.Load(workspace.Options{}); f.Server(w, "off").State != want || f.Server(w, "on").State == want {
			t.Errorf("in the profile %s: %v", profile, machinetest.Summary(w))
		}
	}

	f.Write(user+"globalStorage/state.vscdb", strings.Repeat("not a database", 100))
	if problems := f.Load(workspace.Options{}).Problems; len(problems) != 1 || !strings.HasPrefix(problems[0].Message, "cannot read VS Code's switches") {
		t.Errorf("got %v", problems)
	}
}

func TestGeminiMergesAnEntryWithAnExtensionsServer(t *testing.T) {
	f := machinetest.Lay(t, `
-- home/.gemini/extensions/e/gemini-extension.json --
{"mcpServers": {
  "db": {"command": "${extensionPath}/run", "args": ["a"], "env": {"A": "1", "B": "1"}, "includeTools": ["get", "list", "drop"], "excludeTools": ["drop"]},
  "none": {"command": "x", "includeTools": ["get"]}}}
-- project/.gemini/settings.json --
{"mcpServers": {
  "db": {"env": {"B": "2"}, "includeTools": ["list", "drop", "more"], "excludeTools": ["wipe"]},
  "none": {"includeTools": ["list"]},
  "typo": {"cmd": "x", "excludeTools": ["wipe"]}}}
`)
	const typo = `gemini project typo: broken: invalid entry: the entry has neither a command nor a URL`
	servers := func(w *workspace.Workspace) []string { return machinetest.Summary(w)[:len(w.Servers)] }
	w := f.Load(workspace.Options{})
	db, none := f.Server(w, "db"), f.Server(w, "none")
	f.Want(append(servers(w), fmt.Sprint(db.Launch.Vars, db.Include, db.Exclude), db.Uneditable), `
		gemini project db: @/home/.gemini/extensions/e/run a
		gemini project none: x
		`+typo+`
		gemini plugin db: shadowed: the project entry "db" takes its place
		gemini plugin none: shadowed: the project entry "none" takes its place
		map[A:1 B:2] [list drop] [drop wipe]
		Gemini CLI merges it with the server of the extension e`)
	if none.Include == nil || len(none.Include) > 0 || len(w.Problems) != 1 {
		t.Errorf("two lists with nothing in common let %#v through; problems: %v", none.Include, w.Problems)
	}

	// Without the extension, the entries start nothing and are no mistake.
	const idle = "off: it only adjusts the server of an extension, and applies to none here"
	f.Write("home/.gemini/extensions/extension-enablement.json", `{"e": {"overrides": ["!/*"]}}`)
	for _, options := range []workspace.Options{{}, {SharedOnly: true}} {
		f.Want(servers(f.Load(options))[:3], "gemini project db: "+idle+"\ngemini project none: "+idle+"\n"+typo)
	}
}
