package diff

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/splice"
)

// A diff gets pasted into pull requests, and any argument may be a credential that nothing marks as one.
// So it masks not only what looks secret, but all that does not look ordinary.

var (
	// A piece of an argument is a URL, a variable, or what lies between the separators of paths and shell commands.
	piecePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+://[^\s"']*|\$\{[^}]*\}|[^\s=/\\"',;]+`) })
	// An ordinary piece is a small number, an address, or words that may end in a version.
	ordinaryPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d{1,5}([.:]\d{1,5})*|(\p{Lu}?[\p{Ll}\p{Lo}]{0,24}([-_.@~*&|<>]|@\d[\d.]{0,15}$|$))*)$`)
	})
	// A path, a package or an image may also have small numbers, a digit after a word, and colons.
	pathExtraPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d{1,5}\b|(\p{Ll})\d\b|:`) })
)

// showArguments masks the arguments of a server whose entry has this env.
func showArguments(command string, args []string, env *splice.Node) []string {
	spec := launch.Spec{Command: command, Args: args, Vars: map[string]string{}}
	for name, value := range env.Members() {
		spec.Vars[name] = value.Text()
	}
	masker, shown := secret.Of(spec), secret.Args(append([]string{command}, args...))[1:]
	for at, arg := range shown {
		passesVariable := at > 0 && (args[at-1] == "-e" || args[at-1] == "--env") && env.Get(arg) != nil
		if !passesVariable {
			shown[at] = showOrdinary(masker.Text(arg))
		}
	}
	return shown
}

// showOrdinary masks each piece of text that does not look ordinary.
func showOrdinary(text string) string {
	inPath := !strings.ContainsFunc(text, unicode.IsSpace) && strings.ContainsAny(text, `/\`)
	return piecePattern().ReplaceAllStringFunc(text, func(piece string) string {
		words, isLabel := strings.CutSuffix(piece, ":")
		if inPath {
			words = pathExtraPattern().ReplaceAllString(piece, "$1-")
		}
		switch {
		case strings.Contains(piece, "://"):
			return showURL(piece)
		case ordinaryPattern().MatchString(words) && (inPath || isLabel || piece[0] == '-' || !secret.IsName(piece)):
			return piece
		}
		return secret.Value(piece)
	})
}

// showCommand shows a program's path whole. A command that is a whole command line is masked as arguments are.
func showCommand(command string) string {
	words := strings.Split(command, " ")
	if launch.Runs(command, []string{"proxy"}) || (len(words) == 1 && !strings.ContainsAny(command, "=\t\n")) {
		return secret.Masker{}.Text(command)
	}
	return strings.Join(showArguments("", words, nil), " ")
}

// showURL shows the host alone: the user, the path and the query can each be a credential.
func showURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return secret.Mask
	}
	return secret.URL(parsed.Scheme+"://"+parsed.Host) + "/…"
}
