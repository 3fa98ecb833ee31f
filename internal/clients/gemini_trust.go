package clients

import (
	"cmp"
	"path"
	"strings"

	"mcpbudget/internal/paths"
)

var geminiPaths = pathRule{anyCaseOn: []string{"windows", "darwin"}, anySlash: true}

// geminiTrust returns the user's answer for the launch folder. One that has not been asked about is neither trusted
// nor refused, and may be trusted at the next start.
func geminiTrust(e *Env) (trusted, refused bool) {
	variable := func(name string) string { return e.Personal(e.Machine.Getenv(name)) }
	switch stated := variable("GEMINI_CLI_TRUST_WORKSPACE"); {
	case stated == "false", variable("GEMINI_RESTRICTED_MODE") == "true":
		return false, true
	case stated == "true":
		return true, false
	}
	file, problem := e.ParseFile(cmp.Or(variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), paths.Under(geminiDir(e), "trustedFolders.json")))
	if problem != nil {
		problem.Client, problem.Message = geminiID, problem.Message+", so Gemini CLI starts no server"
		e.Log.Report(*problem)
		return false, true
	}
	system := e.Machine.OS
	dir := geminiPaths.asFolder(system, e.RealDir(e.Machine.Dir))
	// Of the keys that cover the folder, the longest decides.
	answer, longest := "", 0
	for _, member := range file.Members() {
		key := path.Clean(geminiPaths.normalize(system, member.Key.Str))
		folder := key
		if member.Value.Str == "TRUST_PARENT" {
			folder = path.Dir(key)
		}
		covers := func(folder string) bool { return strings.HasPrefix(dir, geminiPaths.asFolder(system, folder)) }
		if len(key) >= longest && (covers(folder) || covers(e.RealDir(folder))) {
			answer, longest = member.Value.Str, len(key)
		}
	}
	return answer == "TRUST_FOLDER" || answer == "TRUST_PARENT", answer == "DO_NOT_TRUST"
}
