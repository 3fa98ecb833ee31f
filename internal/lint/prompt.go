package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/prompt"
	"mcpbudget/internal/secret"
)

// The rules about guides, rules, memory and listings.
var (
	heavyGuide     = Rule{ID: "heavy-guide", Summary: "A guide, a rule or a memory takes over 2,500 tokens of every prompt", run: eachPrompt(findHeavyGuides)}
	repeatedText   = Rule{ID: "repeated-text", Summary: "A prompt holds the same text twice", run: eachPrompt(findRepeats)}
	brokenImport   = Rule{ID: "broken-import", Summary: "A guide imports a file that is not loaded", run: flawsOf(prompt.BrokenImport)}
	truncatedGuide = Rule{ID: "truncated-guide", Summary: "Some or all of a guide is left out", run: flawsOf(prompt.NotLoaded)}
	// UncountedFile is an error in the gate, which cannot pass a total that it does not know.
	UncountedFile   = Rule{ID: "uncounted-file", Summary: "A guide, a skill or an agent cannot be read", run: flawsOf(prompt.Uncounted)}
	listingOverflow = Rule{ID: "listing-overflow", Summary: "The listing of skills is over the client's limit", run: eachPrompt(findOverflows)}
	longDescription = Rule{ID: "long-description", Summary: "The description of a skill, a command or an agent takes over 200 tokens", run: eachPrompt(findLongDescriptions)}
	unusedSkill     = Rule{ID: "unused-skill", Summary: "No session ran a skill or a command", run: unusedOf(prompt.Skill, prompt.Command)}
	unusedAgent     = Rule{ID: "unused-agent", Summary: "No session ran an agent", run: unusedOf(prompt.Agent)}
)

// The thresholds, in tokens.
const (
	heavyGuideTokens = 2500
	smallestRepeat   = 40
	// A description that is over longDescriptionTokens is to be brought down to usualDescriptionTokens.
	longDescriptionTokens  = 200
	usualDescriptionTokens = 60
)

// eachPrompt gets what one client loads apart from its servers.
type eachPrompt func(*pass, price.Prompt)

func (check eachPrompt) apply(p *pass) {
	for _, loaded := range p.Prompts {
		check(p, loaded)
	}
}

// LostText returns the findings on text that never reaches the model, which a total within its budget would hide.
func LostText(input Input) []api.Finding {
	p := newPass(input)
	for _, rule := range []*Rule{&listingOverflow, &truncatedGuide, &brokenImport} {
		rule.run.apply(p.under(rule))
	}
	return p.found
}

func findHeavyGuides(p *pass, loaded price.Prompt) {
	for _, part := range loaded.Parts {
		tokens := price.PartTokens(p.Counter, &part)
		if part.Kind.Listed() || tokens <= heavyGuideTokens {
			continue
		}
		finding := api.Finding{
			Severity: api.Warning, File: part.File, Line: 1, Tokens: tokens - heavyGuideTokens,
			Message: fmt.Sprintf("The %s %s adds %s to every prompt.", part.Kind, label(part.Name), plain.Count(tokens, "token")),
			Fix:     "Move what only some tasks need to a skill, or to a rule that is scoped to paths: those load on demand.",
		}
		if named, line, sum := p.heaviestSections(part); named != "" {
			finding.Message += " Its heaviest sections: " + named + "."
			finding.Line, finding.Tokens = line, sum
		}
		p.addFor(loaded.Client.ID, "", finding)
	}
}

// heaviestSections names a few sections of a guide, and returns the line of the first and the tokens of all of them.
func (p *pass) heaviestSections(part prompt.Part) (named string, line, sum int) {
	if !part.IsProse() {
		return "", 0, 0
	}
	type weighed struct {
		prompt.Section
		tokens int
	}
	var sections []weighed
	for _, section := range prompt.Sections(part.Body) {
		sections = append(sections, weighed{section, p.Counter.Count(section.Text)})
	}
	if len(sections) < 2 {
		return "", 0, 0
	}
	slices.SortStableFunc(sections, func(a, b weighed) int { return b.tokens - a.tokens })
	var names []string
	for _, section := range sections[:min(3, len(sections)-1)] {
		names = append(names, fmt.Sprintf("%q (%s, line %d)", label(secret.Script(section.Title)), plain.Number(section.tokens), section.Line))
		sum += section.tokens
	}
	return strings.Join(names, ", "), sections[0].Line, sum
}

func findRepeats(p *pass, loaded price.Prompt) {
	for _, repeat := range loaded.Repeats() {
		tokens, first := p.Counter.Count(repeat.Text), fmt.Sprintf("%s:%d", p.Workspace.ShortPath(repeat.First.File), repeat.FirstLine)
		finding := api.Finding{Severity: api.Warning, File: repeat.In.File, Line: repeat.Line, Tokens: tokens, Fix: "Keep one copy."}
		switch {
		case repeat.In.Entry != nil:
			finding.Message = fmt.Sprintf("The %s %s is listed twice: %s has it too.", repeat.In.Kind, label(repeat.In.Name), first)
		case tokens < smallestRepeat:
			continue
		case repeat.In != repeat.First && repeat.In.File == repeat.First.File:
			finding.Message = fmt.Sprintf("%s loads %s once for each import of it.", loaded.Client.Title, label(repeat.In.Name))
			finding.Fix = "Import it once."
		default:
			finding.Message = fmt.Sprintf("%s of %s are loaded twice: the first copy starts at %s.", plain.Count(tokens, "token"), label(repeat.In.Name), first)
		}
		p.addFor(loaded.Client.ID, first, finding)
	}
}

func flawsOf(kind prompt.FlawKind) eachPrompt {
	return func(p *pass, loaded price.Prompt) {
		for _, flaw := range loaded.Flaws {
			if flaw.Kind == kind {
				problem := plain.ShortLine(flaw.Problem, 300)
				p.addFor(loaded.Client.ID, problem, api.Finding{
					Severity: api.Warning, File: flaw.File, Line: flaw.Line, Message: "For " + loaded.Client.Title + ", " + problem, Fix: flaw.Fix,
				})
			}
		}
	}
}

func findOverflows(p *pass, loaded price.Prompt) {
	for _, overflow := range loaded.Overflows {
		var losses []string
		for i, names := range [][]string{overflow.Bare, overflow.Shortened, overflow.Omitted} {
			if len(names) > 0 {
				loss := []string{"lose their description", "have their description cut", "are not listed"}[i]
				losses = append(losses, fmt.Sprintf("%s of %s %s (%s)", plain.Number(len(names)), plain.Number(overflow.Entries), loss, labelSome(names)))
			}
		}
		p.addFor(loaded.Client.ID, loaded.Client.ID, api.Finding{
			Severity: api.Warning, File: overflow.File, Line: 1,
			Message: fmt.Sprintf("%s has room for %s of skills and they need %s, so %s.",
				loaded.Client.Title, plain.Count(overflow.Limit, overflow.Unit), plain.Number(overflow.Needed), strings.Join(losses, " and ")),
			Fix: fmt.Sprintf("Take %s out of the listing: %s.", plain.Count(overflow.Needed-overflow.Limit, overflow.Unit), overflow.Fix),
		})
	}
}

func findLongDescriptions(p *pass, loaded price.Prompt) {
	for _, part := range loaded.Parts {
		// No token is shorter than a byte.
		if part.Entry == nil || len(part.Entry.Description) <= longDescriptionTokens {
			continue
		}
		tokens := p.Counter.Count(part.Entry.Description)
		if tokens <= longDescriptionTokens && !part.TooLong {
			continue
		}
		finding := api.Finding{
			Severity: api.Note, File: part.File, Line: part.Entry.Line, Tokens: max(0, p.Counter.Count(part.Shown)-usualDescriptionTokens),
			Message: fmt.Sprintf("The description of the %s %s takes %s.", part.Kind, label(part.Name), plain.Count(tokens, "token")),
			Fix:     "Say in two sentences when to use it, and move examples and steps to the body, which loads on demand.",
		}
		if part.TooLong {
			finding.Severity = api.Warning
			finding.Message += fmt.Sprintf(" %s does not show all its %s.", loaded.Client.Title, plain.Count(utf8.RuneCountInString(part.Entry.Description), "character"))
		}
		p.addFor(loaded.Client.ID, "", finding)
	}
}

func unusedOf(kinds ...prompt.Kind) eachPrompt {
	return func(p *pass, loaded price.Prompt) {
		if p.Transcripts == nil || loaded.Client.Transcripts == nil || p.Usage.UnreadableFiles > 0 {
			return
		}
		sessions, helpers := p.Transcripts.ProjectSessions(), p.namedByOthers()
		for _, part := range loaded.Parts {
			if sessions == 0 || !slices.Contains(kinds, part.Kind) {
				continue
			}
			if slices.ContainsFunc([]string{part.Name, cmp.Or(part.Entry.Alias, part.Name)}, func(name string) bool { return helpers[name] || p.Transcripts.Ran(name) }) {
				continue
			}
			finding := api.Finding{
				Severity: api.Note, File: part.File, Line: 1, Tokens: max(0, price.PartTokens(p.Counter, &part)-part.Entry.Replaces),
				Message: fmt.Sprintf("The %s %s was not run in %s of %s since %s.", part.Kind, label(part.Name),
					plain.Count(sessions, "session"), loaded.Client.Title, p.Usage.Since.Format(time.DateOnly)),
				Fix: "Remove it if nobody else needs it.",
			}
			switch {
			case part.Entry.Plugin != "":
				finding.Fix = "Turn its plugin off if you use nothing else in it."
			case part.Kind != prompt.Agent:
				finding.Fix += " With disable-model-invocation: true it leaves the prompt, and people can still run it."
			}
			p.addFor(loaded.Client.ID, "", finding)
		}
	}
}

// namedByOthers returns the skills that an agent preloads and the agents that a skill runs in. Their use leaves no call.
func (p *pass) namedByOthers() map[string]bool {
	names := map[string]bool{}
	for _, document := range p.Workspace.Agents {
		for _, list := range append(document.Front.Get("skills").Strings(), document.Front.Get("agent").Text) {
			for name := range strings.SplitSeq(list, ",") {
				names[strings.TrimSpace(name)] = true
			}
		}
	}
	return names
}
