// Package report writes results for people and for other programs.
package report

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// A Screen is where text for people goes, and how it may look there.
type Screen struct {
	io.Writer
	// Width is in columns.
	Width int
	Color bool
}

// screenOf describes file: 80 columns without colour, unless it is a terminal.
func screenOf(file *os.File) Screen {
	screen := Screen{Writer: file, Width: 80}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		screen.Width = min(max(width, 60), 120)
		screen.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return screen
}

// To calls write with a buffered Screen for file, and returns its error or that of writing the file.
func To(file *os.File, write func(Screen) error) error {
	screen, buffer := screenOf(file), bufio.NewWriterSize(file, 64<<10)
	screen.Writer = buffer
	return cmp.Or(write(screen), buffer.Flush())
}

// IsTerminal reports whether a person is at file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// A style is the parameter of an ANSI colour sequence.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

func (s Screen) paint(look style, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

// paragraph writes text, which may come from anywhere, wrapped to the screen.
// Its first line starts with lead, and the others are indented as far.
func (s Screen) paragraph(lead, text string) {
	indent := strings.Repeat(" ", runewidth.StringWidth(lead))
	for line := range strings.Lines(text) {
		column := len(indent)
		fmt.Fprint(s, lead)
		for i, word := range unbreakable(plain.Line(line)) {
			width := runewidth.StringWidth(word)
			if i > 0 && column+1+width > s.Width {
				fmt.Fprint(s, "\n", indent)
				column = len(indent)
			} else if i > 0 {
				fmt.Fprint(s, " ")
				column++
			}
			fmt.Fprint(s, noCommand(word))
			column += width
		}
		fmt.Fprintln(s)
		lead = indent
	}
}

// noCommand spoils text that would be a workflow command if it began a line of a GitHub Actions log.
func noCommand(text string) string {
	if strings.HasPrefix(strings.TrimLeft(text, " "), "::") && strings.ContainsFunc(text, unicode.IsLetter) {
		return strings.Replace(text, "::", "\uFFFD:", 1)
	}
	return text
}

// unbreakable returns the words of a line, with each of our commands as one, so that it can be copied.
func unbreakable(line string) []string {
	var words []string
	inCommand := false
	for word := range strings.FieldsSeq(line) {
		if inCommand {
			words[len(words)-1] += " " + word
			inCommand = !strings.Contains(word, "`")
		} else {
			words, inCommand = append(words, word), strings.HasSuffix(word, "`mcpbudget")
		}
	}
	return words
}

// Progress returns an analyze.Options.Progress that keeps one line of a terminal up to date.
func Progress(terminal *os.File) func(done, total int, waiting []string) {
	return func(done, total int, waiting []string) {
		line := ""
		if len(waiting) > 0 {
			line = fmt.Sprintf("Measured %d of %d; waiting for %s", done, total, plain.Line(strings.Join(waiting, ", ")))
		}
		fmt.Fprint(terminal, "\r\x1b[K", runewidth.Truncate(line, screenOf(terminal).Width-1, "…"))
	}
}

// AskToRun shows a project's commands and asks whether they may run.
func AskToRun(ctx context.Context, in io.Reader, out io.Writer, commands []analyze.ProjectCommand) bool {
	fmt.Fprintln(out, "To measure this project's servers, mcpbudget has to run what its files say:")
	for _, command := range commands {
		fmt.Fprintf(out, "\n  %s (%s)\n    %s\n", plain.Line(command.Server), shortPath(command.File), plain.Line(command.Command))
	}
	return Confirm(ctx, in, out, "\nRun them?")
}

// Confirm asks a question, and reports whether the answer is yes.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, question string) bool {
	fmt.Fprint(out, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
