package rewrite

import (
	"mcpbudget/analyze"
	"mcpbudget/internal/migrate"
	"mcpbudget/internal/selection"
	"mcpbudget/rewrite/plans"
)

// The functions here work on every file that the user's backups tell of, in whichever project. They start nothing, and
// take only Home and Environ from where. Their plans read each project again just before they write it.

// An Inventory lists the migrated files.
type Inventory = plans.Inventory

// Migrated lists the files that still hold something that a migration wrote.
func Migrated(where analyze.Options) (*Inventory, error) {
	return migrate.Inventory(selection.Options(where))
}

// MigrateEverywhere plans to point their entries at the binary that options.Command or options.Executable names.
// It changes only absolute paths, and nothing but the command.
func MigrateEverywhere(where analyze.Options, options Options) (*Plan, error) {
	return newPlan(migrate.MigrateEverywhere(selection.Options(where), options))
}

// RevertEverywhere plans the undoing of their migrations.
func RevertEverywhere(where analyze.Options) (*Plan, error) {
	return newPlan(migrate.RevertEverywhere(selection.Options(where)))
}
