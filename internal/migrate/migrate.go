package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/workspace"
)

const migrateCommand = "migrate"

// Options say what a migration does. The zero value wraps each heavy server in place, in the mildest mode that meets the budget.
type Options struct {
	audit.Choice
	// Hub moves the servers of each file behind one entry.
	Hub bool
	// Isolate gives a declared server only to its agents. Skills writes mcp: into skills as well as agents,
	// and UsageTable keeps a table of the lazy servers in CLAUDE.md or AGENTS.md.
	Isolate, Skills, UsageTable bool
	// Command is the mcpbudget that entries run. When it is "", a project's files get the bare name if PATH
	// has one, and personal files get the path of Executable, or else of the one on PATH.
	Command string
	// Executable is the running program, if that is mcpbudget.
	Executable string
}

// Check reports options that make no sense.
func (o Options) Check() error {
	if o.Mode != "" && !launch.Mode(o.Mode).Wrapped() {
		return fmt.Errorf("unknown mode %q: use %s; --hub and --isolate are flags of their own", o.Mode, launch.ModeHelp)
	}
	if o.Threshold != nil && *o.Threshold < 0 {
		return errors.New("the threshold cannot be negative")
	}
	return nil
}

// Migrate plans the migration of the servers in an audit. It starts nothing and writes nothing.
//
// The plan has been checked by an audit of the planned files: a server that it would launch differently,
// or not at all, is wrapped in place or left alone instead, with the reason.
func Migrate(report *audit.Report, options Options) (*Plan, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	binary, err := findBinary(options)
	if err != nil {
		return nil, err
	}
	readers, err := allReaders(report)
	if err != nil {
		return nil, err
	}
	settled := func(options Options) (*migration, *audit.Report, error) {
		holds, forBudget := map[entryID]hold{}, map[entryID]audit.Verdict{}
		// Each further attempt holds back at least one more entry, or makes one lighter.
		for {
			m := &migration{draft: newDraft(migrateCommand, report.Workspace), report: report, options: options, holds: holds, forBudget: forBudget}
			m.binary = binary
			after, err := m.build(readers)
			if err != nil {
				return nil, nil, err
			}
			if !m.again {
				m.tighten(after)
			}
			if !m.again {
				m.describe(after)
				return m, after, nil
			}
		}
	}
	m, after, err := settled(options)
	if err != nil {
		return nil, err
	}
	offerRemedies(m.plan, options, func(other Options) (*Plan, error) {
		tried, _, err := settled(other)
		if err != nil {
			return nil, err
		}
		return tried.plan, nil
	})
	if err := m.writeUsageTables(after); err != nil {
		return nil, err
	}
	m.plan.Next = m.plan.nextSteps()
	return m.plan, m.keepLockTrue()
}

// A migration is one attempt at a plan.
type migration struct {
	*draft
	report  *audit.Report
	options Options
	entries []*entry
	// holds are what earlier attempts found cannot be done, and again is true once this one has added to them.
	holds map[entryID]hold
	again bool
	// forBudget holds the lighter modes that earlier attempts found the budget to need.
	forBudget map[entryID]audit.Verdict
}

// A hold keeps an entry from moving or, if total, from changing at all.
type hold struct {
	reason string
	total  bool
}

// build makes the edits and returns the audit that they would give.
func (m *migration) build(readers map[entryID][]*workspace.Server) (*audit.Report, error) {
	m.noteUnreadable(m.report.Options())
	m.collect(readers)
	for _, e := range m.entries {
		m.decide(e)
	}
	m.chooseIsolated()
	m.chooseHubs()
	for _, e := range m.entries {
		if err := m.place(e); err != nil {
			m.holdBack(e, err.Error())
		}
		m.dropCopy(e)
		m.noteLostSwitches(e)
	}
	m.writeHubs()
	if m.again {
		return nil, nil
	}
	m.declareServers()
	if err := m.compileIsolated(); err != nil || m.again {
		return nil, err
	}
	m.settleLazyFiles()
	if err := m.finish(); err != nil || len(m.plan.Changes) == 0 {
		return m.report, err
	}
	after, err := m.report.With(m.plan.overlay())
	if err != nil {
		return nil, err
	}
	return after, m.verify(after)
}

// holdBack has the next attempt wrap e in place if this one moved it, and otherwise leave it alone.
func (m *migration) holdBack(e *entry, reason string) {
	_, held := m.holds[e.id]
	if !e.heldBack {
		m.holds[e.id], e.heldBack, m.again = hold{reason, held || !isLazy(e.goal) || isLazy(e.now)}, true, true
	}
}

// decide sets the entry's goal as if there were no lazy files.
func (m *migration) decide(e *entry) {
	if held := m.holds[e.id]; held.total {
		e.reason = held.reason
		return
	}
	for _, row := range e.audited {
		verdict := m.verdictInPlace(row)
		if e.goal == "" && (verdict.Mode != "" || verdict.Adjustable || row == e.lead) {
			e.lead, e.goal, e.reason, e.adjustable = row, launch.Mode(verdict.Mode), verdict.Reason, verdict.Adjustable
		}
		e.pins = appendNew(e.pins, verdict.Pin...)
	}
	if lighter, needed := m.forBudget[e.id]; needed {
		e.goal, e.reason = launch.Mode(lighter.Mode), lighter.Reason
	}
	for _, reader := range e.readers {
		switch {
		case !e.goal.Wrapped() || (reader.State == workspace.Off && reader.Client != e.lead.Source.Client):
		case reader.Uneditable != "" && reader.Via == nil:
			e.goal, e.reason, e.adjustable = "", "in "+reader.Client.Title+", "+reader.Uneditable, false
		case reader.Unhideable != "" && e.goal == launch.ToolSearch:
			e.goal, e.reason = launch.Outline, e.reason+", but in "+reader.Client.Title+", "+reader.Unhideable
		}
	}
}

// verdictInPlace takes a server in a lazy file for one that is wrapped in its config.
func (m *migration) verdictInPlace(row *audit.Server) audit.Verdict {
	if row.Source.Via == nil || row.Status != audit.Measured {
		return m.report.Decide(row, m.options.Choice)
	}
	inPlace, source := *row, *row.Source
	source.Via, source.Proxy = nil, &launch.Proxy{Name: row.Name}
	inPlace.Source = &source
	return m.report.Decide(&inPlace, m.options.Choice)
}

// place makes the edits that bring an entry to its goal.
func (m *migration) place(e *entry) error {
	source := e.lead.Source
	if e.goal == "" && (!isWrapped(e.now) || source.Uneditable != "" || m.holds[e.id].total) || isLazy(e.goal) && e.goal == e.now {
		return nil
	}
	servers := m.mapOf(source)
	if err := servers.open(); err != nil {
		return err
	}
	if isLazy(e.now) && isLazy(e.goal) {
		_, err := servers.lazyRoot()
		if err == nil {
			servers.setIsolated(source.Name, e.goal == launch.Isolated)
		}
		return err
	}
	if isLazy(e.now) {
		if err := servers.moveBack(source.Name); err != nil {
			return err
		}
	}
	def := servers.edit(source.Name)
	current, err := proxyIn(def.Node)
	switch {
	case err != nil:
		return err
	case isWrapped(e.goal):
		return m.rewrap(e, def, current)
	case e.goal == "" && current != nil:
		return def.setCommand(m.command(def, source, current))
	case e.goal == "":
		return nil
	}
	if err := def.unwrap(); err != nil || e.goal == launch.Direct {
		return err
	}
	return servers.moveOut(source.Name, e.goal == launch.Isolated)
}

// dropCopy has the lazy file lose its copy of an entry that stays in the config, which a killed run can leave.
func (m *migration) dropCopy(e *entry) {
	servers, name := m.mapOf(e.lead.Source), e.id.name
	if isLazy(e.now) || isLazy(e.goal) || e.lead.Source.Uneditable != "" {
		return
	}
	if _, err := servers.lazyRoot(); err != nil || servers.moved().Get(name) == nil || servers.open() != nil || servers.servers.Get(name) == nil {
		return
	}
	own := definition{servers.servers.Copy(name).Value(), servers, name}
	if own.unwrap() == nil && splice.Equal(own.Node, servers.moved().Get(name)) {
		servers.leaving = append(servers.leaving, name)
		if hub, _ := servers.findHub(); hub != "" {
			servers.hub = cmp.Or(servers.hub, &hubRequest{refresh: m.options.Hub})
		}
	}
}

// rewrap wraps an entry, or brings one that is wrapped in line, keeping the options that were added by hand.
func (m *migration) rewrap(e *entry, def definition, current *launch.Proxy) error {
	source := e.lead.Source
	command, proxy := m.command(def, source, current), launch.Proxy{}
	if current != nil {
		proxy = *current
	}
	proxy.Name, proxy.Pin = source.Name, appendNew(slices.Clone(proxy.Pin), e.pins...)
	// An outline that nobody asked for gets no flag, so that a later migration may make it lighter.
	if proxy.Mode != "" || m.options.Mode != "" || e.goal != launch.Outline {
		proxy.Mode = e.goal
	}
	// With --client, a proxy knows that a config runs it, and hides nothing unless it finds that config.
	proxy.Client = ""
	if e.goal == launch.ToolSearch && m.workspace.MustBeFound(source) {
		proxy.Client = source.Format.Client
	}
	takeFilters(&proxy, source, e.goal)
	// Behind the proxy the server starts later, and the proxy has to allow as much time as the client does.
	if source.StartupTimeout > m.report.Settings.Complete(proxy, source.Name).StartupTimeout {
		proxy.StartupTimeout = source.StartupTimeout
	}
	var err error
	if current != nil && slices.Equal(proxy.Args(command), current.Args(command)) {
		err = def.setCommand(command)
	} else if err = def.unwrap(); err == nil {
		proxy.Command, proxy.URL, proxy.URLEnv, proxy.HeaderEnv, proxy.BearerEnv = nil, "", "", nil, ""
		proxy.Transport = source.Launch.Transport
		err = def.wrap(command, proxy)
	}
	def.admit(metaToolsFor(e))
	return err
}

// command chooses the binary for an entry. One that sets its own PATH may not find ours by name.
func (m *migration) command(def definition, source *workspace.Server, current *launch.Proxy) string {
	running := ""
	if current != nil {
		running = def.Get("command").Text()
	}
	command := m.commandFor(def.in.config, running)
	if path, own := source.Launch.Vars["PATH"]; own && command == launch.Program && m.binary.given == "" && len(programsOn(path)) == 0 {
		return cmp.Or(m.binary.path, command)
	}
	return command
}
