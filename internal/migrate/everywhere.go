package migrate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/git"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/agents"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/selection"
	"mcpbudget/rewrite/plans"
)

// A territory holds the files that the backups tell of, and the options that lead to them: first those of all the
// personal configs together, and then each project's.
type territory struct {
	migrated map[string]bool
	places   []selection.Options
}

// survey takes only the home and the environment from where.
func survey(where selection.Options) (territory, error) {
	base := selection.Options{Home: where.Home, Environ: where.Environ}
	machine, err := base.Machine()
	if err != nil {
		return territory{}, err
	}
	base.Dir = machine.Home
	atHome, err := base.Load(nil)
	if err != nil {
		return territory{}, err
	}
	// A personal config may be a link into a folder of dotfiles, and only its own path says whose it is.
	personal := map[string]string{}
	for _, path := range atHome.Searched {
		personal[atHome.RealPath(path)] = path
	}
	t, configs, projects := territory{migrated: map[string]bool{}}, []string{}, map[string]bool{}
	for _, path := range edit.MigratedFiles(machine.State) {
		t.migrated[path] = true
		project, isProjects := clients.ProjectOf(path)
		switch name := filepath.Base(path); {
		case lazyfile.Is(path), name == api.LockName, name == ".gitignore", name == "exclude":
		case personal[path] != "":
			configs = append(configs, personal[path])
		case isProjects:
			projects[project] = true
		case filepath.Ext(name) == ".md":
			projects[projectOfDocument(path)] = true
		default:
			configs = append(configs, path)
		}
	}
	if len(configs) > 0 {
		t.places = append(t.places, selection.Options{Dir: base.Dir, Home: base.Home, Environ: base.Environ, Configs: configs})
	}
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		if !atHome.IsHome(dir) {
			t.places = append(t.places, selection.Options{Dir: dir, Home: base.Home, Environ: base.Environ, Scope: api.ProjectScope, Package: true})
		}
	}
	return t, nil
}

// projectOfDocument returns the project of an agent or a skill, which is in a client's folder, or of a guide, which is at the top.
func projectOfDocument(path string) string {
	top := git.Top(path)
	for folder := range paths.Upward(filepath.Dir(path)) {
		if folder == top {
			break
		}
		if slices.Contains(clients.ProjectSigns().SettingsFolders, filepath.Base(folder)) {
			return filepath.Dir(folder)
		}
	}
	return filepath.Dir(path)
}

// A Sweep is a plan for every file that was migrated, in whichever project.
type Sweep struct {
	command edit.Command
	places  []selection.Options
	planFor planner
	parts   []*Plan
	applied bool
}

// A planner plans one place. pending holds the personal configs as they are planned, until they are written.
type planner func(place selection.Options, pending map[string][]byte) (*Plan, error)

func (t territory) revert(place selection.Options, pending map[string][]byte) (*Plan, error) {
	return revert(place, t.migrated, pending)
}

// RevertEverywhere plans the undoing of every migration that the backups tell of.
// A file that only a teammate migrated has no backup here, and stays.
func RevertEverywhere(where selection.Options) (*Sweep, error) {
	t, err := survey(where)
	if err != nil {
		return nil, err
	}
	return newSweep(edit.Revert, t.places, t.revert), nil
}

// MigrateEverywhere plans to point the entries in those files at this binary. It leaves alone a command that names no
// one place: a bare name, a relative path, or one with a variable.
func MigrateEverywhere(where selection.Options, options plans.Options) (*Sweep, error) {
	t, err := survey(where)
	if err != nil {
		return nil, err
	}
	return newSweep(edit.Migrate, t.places, func(place selection.Options, _ map[string][]byte) (*Plan, error) {
		return t.mapCommands(place, func(a *attempt, _, _, command string) string {
			if !filepath.IsAbs(command) || strings.Contains(command, "$") {
				return command
			}
			if a.binary.copyOf != "" {
				a.plan.Prepare = a.binary.updateCopy
			}
			return a.commandFor(&edit.File{}, "")
		}, options)
	}), nil
}

// mapCommands plans to give each of our entries and items in one place the command that choose returns.
func (t territory) mapCommands(place selection.Options, choose func(a *attempt, realPath, name, command string) string, options plans.Options) (*Plan, error) {
	r, err := newReversal(edit.Migrate, place, t.migrated)
	if err != nil {
		return nil, err
	}
	a := &attempt{inputs: inputs{workspace: r.workspace}, plan: r.plan}
	a.binary, err = findBinary(options, r.workspace)
	if err != nil {
		return nil, err
	}
	for _, in := range r.maps.All {
		if err := in.MapCommands(func(name, command string) string { return choose(a, in.Config.RealPath, name, command) }); err != nil {
			r.plan.Problem(in.Config.Path, 0, err.Error())
		}
	}
	editor := agents.NewEditor(r.plan.Draft, r.workspace, place)
	for _, agent := range r.workspace.Agents {
		for _, item := range agent.Items {
			if t.migrated[agent.File.RealPath] && place.Covers(r.workspace, agent.File.Path) {
				editor.SetCommand(agent, item, choose(a, agent.File.RealPath, item.Proxy.Name, item.Command))
			}
		}
	}
	return r.plan, r.plan.Finish()
}

func newSweep(command edit.Command, places []selection.Options, planFor planner) *Sweep {
	s := &Sweep{command: command, places: places, planFor: planFor}
	var personal map[string][]byte
	for _, place := range places {
		part := s.plan(place, personal)
		s.parts = append(s.parts, part)
		if len(place.Configs) > 0 {
			personal = part.Overlay()
		}
	}
	return s
}

// plan turns an error into a problem, so that one bad place stops no other.
func (s *Sweep) plan(place selection.Options, pending map[string][]byte) *Plan {
	plan, err := s.planFor(place, pending)
	if err != nil {
		plan = &Plan{Draft: edit.NewDraft(s.command, "")}
		plan.Problem(place.Dir, 0, err.Error())
	}
	return plan
}

// Apply plans each place afresh and writes it, so that a project's documents follow only the personal configs that were written.
func (s *Sweep) Apply(ctx context.Context) error {
	for at, place := range s.places {
		s.parts[at] = s.plan(place, nil)
		if err := s.parts[at].Apply(ctx); err != nil && !errors.Is(err, edit.ErrIncomplete) {
			return err
		}
	}
	s.applied = true
	return s.Err()
}

// Err is that of the first place that has a problem.
func (s *Sweep) Err() error {
	for _, part := range s.parts {
		if err := part.Err(); err != nil {
			return err
		}
	}
	return nil
}

// CheckLoginShell does nothing, since a sweep writes the bare name only when it is told to.
func (s *Sweep) CheckLoginShell(context.Context) {}

// Public returns the plans of all places as one.
func (s *Sweep) Public() plans.Plan {
	all := (&Plan{Draft: edit.NewDraft(s.command, ""), Clients: []*plans.Client{}}).Public()
	all.Applied = s.applied
	for _, part := range s.parts {
		public := part.Public()
		all.Changes, all.Problems = append(all.Changes, public.Changes...), lists.AppendNew(all.Problems, public.Problems...)
		all.Notes, all.Next = lists.AppendNew(all.Notes, public.Notes...), lists.AppendNew(all.Next, public.Next...)
		all.Refusal, all.Backups = cmp.Or(all.Refusal, public.Refusal), cmp.Or(all.Backups, public.Backups)
		for _, client := range public.Clients {
			at := slices.IndexFunc(all.Clients, func(known *plans.Client) bool { return known.Client == client.Client })
			if at < 0 {
				at, all.Clients = len(all.Clients), append(all.Clients, &plans.Client{Client: client.Client, Title: client.Title})
			}
			all.Clients[at].Servers = append(all.Clients[at].Servers, client.Servers...)
		}
	}
	return all
}

// Inventory lists the migrated files that still hold something of ours: an entry that runs the proxy,
// or anything else that a revert would take out.
func Inventory(where selection.Options) (*plans.Inventory, error) {
	t, err := survey(where)
	if err != nil {
		return nil, err
	}
	inventory, files := &plans.Inventory{Version: 1, Files: []*plans.MigratedFile{}}, map[string]*plans.MigratedFile{}
	file := func(path string) *plans.MigratedFile {
		if files[path] == nil {
			files[path] = &plans.MigratedFile{Path: path, Servers: []string{}, Commands: []string{}, Missing: []string{}}
			inventory.Files = append(inventory.Files, files[path])
		}
		return files[path]
	}
	record := func(_ *attempt, path, name, command string) string {
		f := file(path)
		f.Servers, f.Commands = lists.AppendNew(f.Servers, name), lists.AppendNew(f.Commands, command)
		// Only a client can tell where a relative path or a variable leads.
		knowable := (filepath.IsAbs(command) || filepath.Base(command) == command) && !strings.Contains(command, "$")
		if _, err := exec.LookPath(command); err != nil && knowable {
			f.Missing = lists.AppendNew(f.Missing, command)
		}
		return command
	}
	for _, undone := range newSweep(edit.Revert, t.places, t.revert).parts {
		for _, change := range undone.Changes {
			if t.migrated[change.RealPath] && filepath.Base(change.Path) != api.LockName {
				file(change.RealPath)
			}
		}
	}
	inventory.Problems = newSweep(edit.Migrate, t.places, func(place selection.Options, _ map[string][]byte) (*Plan, error) {
		return t.mapCommands(place, record, plans.Options{})
	}).Public().Problems
	slices.SortFunc(inventory.Files, func(a, b *plans.MigratedFile) int { return strings.Compare(a.Path, b.Path) })
	return inventory, nil
}
