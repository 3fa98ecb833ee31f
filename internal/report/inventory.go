package report

import (
	"fmt"
	"strings"

	"mcpbudget/internal/plain"
	"mcpbudget/rewrite"
)

// Inventory writes the migrated files as json, and in any other format as a list. No path in it is shortened to fit.
func Inventory(s Screen, inventory *rewrite.Inventory, format string) error {
	if format == "json" {
		return writeJSON(s, inventory)
	}
	for _, file := range inventory.Files {
		fmt.Fprintln(s, s.paint(bold, noCommand(shortPath(file.Path))))
		if len(file.Servers) > 0 {
			s.paragraph("  ", strings.Join(file.Servers, ", ")+": through "+strings.Join(file.Commands, ", "))
		}
		for _, command := range file.Missing {
			fmt.Fprintln(s, s.paint(red, "  There is no program at "+plain.Line(command)+"."))
		}
	}
	for _, problem := range inventory.Problems {
		s.paragraph("Error: ", place(problem.File, problem.Line)+": "+problem.Message)
	}
	if len(inventory.Files) == 0 {
		fmt.Fprintln(s, "No file is migrated, as far as the backups tell.")
		return nil
	}
	fmt.Fprintln(s)
	s.paragraph("", plain.Count(len(inventory.Files), "migrated file")+". `mcpbudget migrate --everywhere` points them at this binary, "+
		"and `mcpbudget revert --everywhere` undoes them all.")
	return nil
}
