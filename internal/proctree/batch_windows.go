package proctree

import (
	"errors"
	"strings"
)

// batchLine returns the line that makes cmd.exe run a batch file, such as npx.cmd, with these arguments
// and nothing else. cmd.exe does not follow the quoting rules of other programs.
func batchLine(path string, args []string) (string, error) {
	words := []string{quoteForBatch(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("a batch file cannot take an argument that holds a line break")
		}
		words = append(words, quoteForBatch(arg))
	}
	return strings.Join(words, " "), nil
}

func quoteForBatch(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"&|<>^()%!,;=`'[]{}~") {
		return word
	}
	var quoted strings.Builder
	quoted.WriteByte('"')
	backslashes := 0
	for _, char := range word {
		switch char {
		case '"': // Doubled, it leaves cmd.exe inside the quotes, where & and | are text.
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `"`)
		case '%': // An empty slice of a variable that always exists keeps %NAME% from being expanded.
			quoted.WriteString("%%cd:~,")
		}
		quoted.WriteRune(char)
		backslashes++
		if char != '\\' {
			backslashes = 0
		}
	}
	return quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
