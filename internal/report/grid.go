package report

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// grid writes a table without borders, whose cells must each be one line of plain text. A heading that ends in ":"
// is aligned right. A first cell too wide for the screen gets a line of its own, since a name is never cut.
func (s Screen) grid(headings []string, rows [][]string) error {
	titles, aligns := make([]string, len(headings)), make([]tw.Align, len(headings))
	room := s.Width
	for column, heading := range headings {
		title, right := strings.CutSuffix(heading, ":")
		titles[column], aligns[column] = title, tw.AlignLeft
		if right {
			aligns[column] = tw.AlignRight
		}
		if width := runewidth.StringWidth(title); column > 0 {
			for _, row := range rows {
				width = max(width, runewidth.StringWidth(row[column]))
			}
			room -= width + 1
		}
	}
	cells, overlong := [][]string{titles}, map[int]string{}
	for _, row := range rows {
		if runewidth.StringWidth(row[0]) > max(room, 16) {
			overlong[len(cells)] = row[0]
			row = append([]string{""}, row[1:]...)
		}
		cells = append(cells, row)
	}
	text, err := layOut(cells, aligns)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		if name, own := overlong[i]; own {
			fmt.Fprintln(s, noCommand(name))
		}
		line = noCommand(strings.TrimRight(strings.TrimPrefix(line, " "), " "))
		if i == 0 {
			line = s.paint(faint, line)
		}
		fmt.Fprintln(s, line)
	}
	return nil
}

func layOut(cells [][]string, aligns []tw.Align) (string, error) {
	var text strings.Builder
	table := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		// A cell is aligned right only if it has a left padding to repeat. grid drops that of the first.
		tablewriter.WithPadding(tw.Padding{Left: " ", Overwrite: true}),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: aligns}),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
	)
	if err := table.Bulk(cells); err != nil {
		return "", err
	}
	err := table.Render()
	return text.String(), err
}
