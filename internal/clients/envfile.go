package clients

import (
	"bytes"
	"fmt"
	"strings"
)

// readEnvFile sets the variables in a dotenv file.
func (l *launcher) readEnvFile(path string) {
	file, err := l.env.ReadFile(path)
	if file == nil {
		cause := "there is no such file"
		if err != nil {
			cause = err.Error()
		}
		l.server.fail(fmt.Sprintf("cannot read its envFile %s: %s", l.entry.EnvFile, cause))
		return
	}
	if bytes.IndexByte(file.Source, 0) >= 0 {
		l.server.fail(fmt.Sprintf("its envFile %s is UTF-16 or binary: save it as UTF-8", l.entry.EnvFile))
		return
	}
	for name, value := range parseEnvFile(file.Source) {
		l.setVar(name, value)
	}
}

// parseEnvFile reads a dotenv file as the clients do. Go's libraries for it expand $, which would spoil a password.
func parseEnvFile(source []byte) map[string]string {
	vars := map[string]string{}
	text := strings.ReplaceAll(strings.TrimPrefix(string(source), "\ufeff"), "\r\n", "\n")
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		name, _, assigns := strings.Cut(line, "=")
		if key := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "export ")); assigns && onlyOf(key, "_.-") {
			vars[key], rest = cutEnvValue(strings.TrimLeft(text[len(name)+1:], " \t"))
		}
		text = rest
	}
	return vars
}

// cutEnvValue returns the value that text starts with, which may span lines if it is quoted, and the lines after it.
func cutEnvValue(text string) (value, rest string) {
	if text != "" && strings.ContainsAny(text[:1], "\"'`") {
		for at := 1; at < len(text); at++ {
			if strings.HasPrefix(text[at:], `\`+text[:1]) {
				at++
			} else if text[at] == text[0] {
				value = text[1:at]
				if text[0] == '"' {
					value = strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(value)
				}
				_, rest, _ = strings.Cut(text[at:], "\n")
				return value, rest
			}
		}
	}
	line, rest, _ := strings.Cut(text, "\n")
	value, _, _ = strings.Cut(line, "#")
	return strings.TrimSpace(value), rest
}
