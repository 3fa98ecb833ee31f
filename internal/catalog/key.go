package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/git"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
)

// Key identifies a launch: servers with equal keys have the same catalog. It reveals no secret.
func Key(spec launch.Spec) string { return shortName(identity(spec)) }

// identity digests all that a catalog depends on. It is also the key of the stored file, and is never shown.
func identity(spec launch.Spec) [sha256.Size]byte {
	parts := append(commandLine(spec), inMainCheckout(spec.Project))
	if spec.Remote() {
		parts = append(parts, spec.HeadersHelper)
		for _, name := range slices.Sorted(maps.Keys(spec.Headers)) {
			parts = append(parts, strings.ToLower(name), spec.Headers[name])
		}
		return digest(parts...)
	}
	parts = append(parts, decisiveDir(spec))
	for _, name := range slices.Sorted(maps.Keys(spec.Vars)) {
		parts = append(parts, name, spec.Vars[name])
	}
	return digest(parts...)
}

func commandLine(spec launch.Spec) []string {
	return []string{spec.URL, spec.Command, string(pack(spec.Args))}
}

// decisiveDir returns the working folder if the command line names a file relative to it, and otherwise "".
func decisiveDir(spec launch.Spec) string {
	names := func(arg string) bool {
		if arg == "" || filepath.IsAbs(arg) {
			return false
		}
		_, err := os.Lstat(filepath.Join(spec.Dir, arg))
		return err == nil
	}
	relative := !filepath.IsAbs(spec.Command) && filepath.Base(spec.Command) != spec.Command
	if !relative && !slices.ContainsFunc(operands(spec.Args), names) {
		return ""
	}
	return inMainCheckout(realPath(spec.Dir))
}

// operands returns the part of each argument that may name a file.
func operands(args []string) []string {
	found := slices.Clone(args)
	for at, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, found[at], _ = strings.Cut(arg, "=")
		}
	}
	return found
}

// inMainCheckout maps a real folder of a linked worktree to the same one in the main checkout. Any other stays as it is.
func inMainCheckout(dir string) string {
	if dir == "" {
		return ""
	}
	top := git.Top(dir)
	if below, ok := paths.Below(top, dir); ok {
		return filepath.Join(git.MainCheckout(top), below)
	}
	return dir
}

// workingProject returns the project that a local server of every project starts in, since it may list its tools by
// what it finds there. It is "" for any other server.
func workingProject(spec launch.Spec) string {
	if spec.Remote() || spec.Project != "" {
		return ""
	}
	dir := realPath(spec.Dir)
	return git.MainCheckout(cmp.Or(git.Top(dir), dir))
}

func realPath(dir string) string {
	dir, _ = filepath.Abs(dir)
	return paths.Real(dir)
}

func digest(parts ...string) [sha256.Size]byte { return sha256.Sum256(pack(parts)) }

func shortName(sum [sha256.Size]byte) string {
	name := sha256.Sum256(sum[:])
	return hex.EncodeToString(name[:16])
}

// pack joins texts so that no two lists give the same bytes.
func pack(texts []string) []byte {
	var out []byte
	for _, text := range texts {
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	return out
}

// ambient holds globs for the variables that describe a terminal, a login or a client's session, and not a server.
func ambient() []string {
	return []string{
		"_", "*PWD", "SHLVL", "*SESSION*", "*_PID", "*_SOCK*", "*TTY", "*TERM*", "*WINDOW*", "*DISPLAY", "COLUMNS", "LINES",
		"LANG", "LC_*", "SSH_*", "TMUX*", "XDG_*", "XPC_*", "DBUS_*", "GNOME_*", "KITTY_*", "WT_*", "INVOCATION_ID",
		"JOURNAL_STREAM", "CLAUDE*", "CURSOR_*", "VSCODE_*", "MCPBUDGET_*",
	}
}
