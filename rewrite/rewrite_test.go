package rewrite_test

import (
	"os"
	"path/filepath"
	"testing"

	"mcpbudget/analyze"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/userdir"
	"mcpbudget/rewrite"
)

func TestBackupsAreKeptInTheHomeThatTheCallerGave(t *testing.T) {
	options := analyze.Options{Dir: sampleProject(), Home: t.TempDir()}
	defer os.RemoveAll(options.Dir)
	report, err := analyze.Audit(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := rewrite.Migrate(report, rewrite.Options{Command: "mcpbudget"})
	if err != nil {
		t.Fatal(err)
	}
	if err := plan.Apply(t.Context()); err != nil {
		t.Fatal(err)
	}
	if !plan.Applied || !plan.Changes[0].Written || !paths.Within(userdir.StateIn(options.Home), plan.Backups) {
		t.Errorf("applied: %v; written: %v; backups in %q", plan.Applied, plan.Changes[0].Written, plan.Backups)
	}
	if stored, err := os.ReadDir(plan.Backups); len(stored) != 1 {
		t.Errorf("the folder of backups holds %v: %v", stored, err)
	}
}

func TestTheBinaryIsLookedForOnTheCallersPath(t *testing.T) {
	bin, project := t.TempDir(), sampleProject()
	defer os.RemoveAll(project)
	if err := os.WriteFile(filepath.Join(bin, machinetest.Executable("mcpbudget")), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for path, refused := range map[string]bool{bin: false, t.TempDir(): true} {
		report, err := analyze.Audit(t.Context(), analyze.Options{Dir: project, Environ: append(os.Environ(), "PATH="+path)})
		if err != nil {
			t.Fatal(err)
		}
		plan, err := rewrite.Migrate(report, rewrite.Options{})
		if err != nil || (plan.Refusal != "") != refused {
			t.Errorf("on %s: %v, %+v", path, err, plan)
		}
	}
}

func TestOnlyOurOwnReportsAndPlansAreTaken(t *testing.T) {
	if _, err := rewrite.Migrate(&analyze.Report{}, rewrite.Options{}); err == nil {
		t.Error("a report that no audit made was migrated")
	}
	if err := new(rewrite.Plan).Apply(t.Context()); err == nil {
		t.Error("a plan that nothing made was applied")
	}
}
