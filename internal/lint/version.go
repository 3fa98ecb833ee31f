package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/price"
	"mcpbudget/internal/secret"
)

var unpinnedVersion = Rule{
	ID: "unpinned-version", Summary: "A server's version can change while its entry does not",
	run: eachEntry(findUnpinnedVersion),
}

func findUnpinnedVersion(p *pass, server *price.Server) {
	source := server.Source
	if server.Status.LeftOut() || source.Scope == clients.Plugin || source.Scope == clients.Managed {
		return
	}
	words := append([]string{source.Own.Command}, source.Own.Args...)
	if len(words) == 1 {
		words = strings.Fields(words[0])
	}
	download, ok := floatingDownload(words)
	if !ok || (download.mayBeLocal && isInstalled(download.name, source.Launch.Dir)) {
		return
	}
	// An unknown flag's value can be taken for the package, and it might be a credential.
	if masker := secret.Of(source.Launch); masker.Text(download.name) != download.name {
		return
	}
	p.add(server, "", api.Finding{
		Severity: api.Note,
		Message: fmt.Sprintf("%s runs %s at no fixed version, so its tools and their cost can change while the entry does not.",
			label(server.Name), label(download.name)),
		Fix: fmt.Sprintf("Name one version: %s.", label(download.name)+download.pin),
	})
}

// A download is a package or an image that a launcher fetches.
type download struct {
	// name has no version, and pin shows how to write one after it.
	name, pin string
	// mayBeLocal is true when the launcher prefers a copy that the project has installed.
	mayBeLocal bool
}

// floatingDownload finds what a command line fetches, if it surely names no exact version of it.
func floatingDownload(words []string) (download, bool) {
	if len(words) < 2 {
		return download{}, false
	}
	program := strings.ToLower(words[0][strings.LastIndexAny(words[0], `/\`)+1:])
	program = strings.TrimSuffix(strings.TrimSuffix(program, ".exe"), ".cmd")
	switch program {
	case "npx", "bunx", "pnpx":
		return floatingNPM(words[1:])
	case "uvx":
		return floatingPython(words[1:])
	}
	switch program + " " + strings.ToLower(words[1]) {
	case "cmd /c":
		return floatingDownload(words[2:])
	case "pnpm dlx", "yarn dlx", "bun x", "npm exec":
		return floatingNPM(words[2:])
	case "pipx run":
		return floatingPython(words[2:])
	case "docker run", "podman run":
		return floatingImage(words[2:])
	}
	return download{}, false
}

// operand returns the value of the first of the naming flags, or else the first argument that is no flag and no
// flag's value. Every flag takes a value, but for the switches. The flags before the operand come back too.
func operand(args []string, naming, switches string) (value string, flags []string) {
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if !strings.HasPrefix(flag, "-") {
			return args[i], flags
		}
		if !joined && flag != "--" && !slices.Contains(strings.Fields(switches), flag) && i+1 < len(args) {
			i++
			value = args[i]
		}
		if slices.Contains(strings.Fields(naming), flag) {
			return value, flags
		}
		flags = append(flags, flag)
	}
	return "", flags
}

// specPatterns capture the name of a package or an image. Paths, URLs, variables and checkouts match none of them.
type specPatterns struct{ npm, exactVersion, floatingPython, latestImage *regexp.Regexp }

var specs = sync.OnceValue(func() specPatterns {
	return specPatterns{
		npm:            regexp.MustCompile(`^((?:@[\w.-]+/)?[a-z0-9][\w.-]*)(?:@([\w.^~<>=*+ -]+))?$`),
		exactVersion:   regexp.MustCompile(`^[=v]?\d+\.\d+\.\d+(?:[-+].*)?$`),
		floatingPython: regexp.MustCompile(`^([A-Za-z0-9][\w.-]*(?:\[[\w,-]+\])?)(?:@latest|[<>~]=?[\w.,<>=*]+)?$`),
		// An image without a slash is more often built here than fetched.
		latestImage: regexp.MustCompile(`^([a-z0-9][\w.-]*(?::\d+)?(?:/[a-z0-9][a-z0-9._-]*)+)(?::latest)?$`),
	}
})

func floatingNPM(args []string) (download, bool) {
	const neverFetch = "--no --no-install --offline"
	spec, flags := operand(args, "-p --package", "-y --yes -q --quiet -s --silent --bun --prefer-online --prefer-offline "+neverFetch)
	parts := specs().npm.FindStringSubmatch(spec)
	if parts == nil || specs().exactVersion.MatchString(parts[2]) ||
		slices.ContainsFunc(strings.Fields(neverFetch), func(flag string) bool { return slices.Contains(flags, flag) }) {
		return download{}, false
	}
	return download{name: parts[1], pin: "@VERSION", mayBeLocal: parts[2] == ""}, true
}

func floatingPython(args []string) (download, bool) {
	spec, _ := operand(args, "--from --spec", "-q --quiet -n --no-cache --refresh --isolated --native-tls -U --upgrade")
	parts := specs().floatingPython.FindStringSubmatch(spec)
	if parts == nil || strings.HasSuffix(spec, ".py") || strings.HasSuffix(spec, ".whl") {
		return download{}, false
	}
	return download{name: parts[1], pin: "==VERSION"}, true
}

func floatingImage(args []string) (download, bool) {
	image, _ := operand(args, "", "-i -t -it -ti -q --interactive --tty --quiet --rm --init --read-only --privileged")
	parts := specs().latestImage.FindStringSubmatch(image)
	if parts == nil || strings.HasPrefix(image, "localhost/") {
		return download{}, false
	}
	return download{name: parts[1], pin: ":VERSION"}, true
}

// isInstalled reports whether npx, run in dir, finds a package or its command without fetching it.
func isInstalled(name, dir string) bool {
	for folder := range paths.Upward(dir) {
		for _, path := range []string{name, filepath.Join(".bin", name)} {
			if _, err := os.Stat(filepath.Join(folder, "node_modules", path)); err == nil {
				return true
			}
		}
	}
	return false
}
