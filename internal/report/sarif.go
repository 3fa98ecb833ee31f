package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/launch"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name  string      `json:"name"`
	Rules []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID          string `json:"id"`
	Description struct {
		Text string `json:"text"`
	} `json:"shortDescription,omitzero"`
}

func newSARIFRule(id string) sarifRule {
	described := sarifRule{ID: id}
	for _, rule := range analyze.Rules() {
		if rule.ID == id {
			described.Description.Text = rule.Summary
		}
	}
	return described
}

type sarifResult struct {
	RuleID    string           `json:"ruleId"`
	RuleIndex int              `json:"ruleIndex"`
	Level     analyze.Severity `json:"level"`
	Message   struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations    []sarifLocation   `json:"locations,omitempty"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Client string `json:"client,omitempty"`
		Server string `json:"server,omitempty"`
		Tokens int    `json:"tokens,omitempty"`
	} `json:"properties,omitzero"`
}

type sarifLocation struct {
	Physical struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

type sarifArtifact struct {
	URI  string `json:"uri"`
	Base string `json:"uriBaseId,omitempty"`
}

// writeSARIF writes findings as a SARIF 2.1.0 log. root is the project's top folder; see inCheckout.
func writeSARIF(w io.Writer, findings []analyze.Finding, root string) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	*driver = sarifDriver{Name: launch.Program, Rules: []sarifRule{}}
	ruleIndexes, occurrences := map[string]int{}, map[string]int{}
	for _, finding := range findings {
		if _, seen := ruleIndexes[finding.Rule]; !seen {
			ruleIndexes[finding.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, newSARIFRule(finding.Rule))
		}
		result := newSARIFResult(finding, root)
		result.RuleIndex = ruleIndexes[finding.Rule]
		// GitHub reads only primaryLocationLineHash, and takes results that share one for the same alert.
		identity := identityOf(finding, root)
		occurrences[identity]++
		result.Fingerprints = map[string]string{
			"mcpbudget/v1": identity, "primaryLocationLineHash": fmt.Sprintf("%.16s:%d", identity, occurrences[identity]),
		}
		run.Results = append(run.Results, result)
	}
	return writeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func newSARIFResult(finding analyze.Finding, root string) sarifResult {
	result := sarifResult{RuleID: finding.Rule, Level: finding.Severity}
	// In a SARIF message, [text](target) is a link and {0} a placeholder.
	result.Message.Text = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `{`, `{{`, `}`, `}}`).Replace(withFix(finding))
	result.Properties.Client, result.Properties.Server = finding.Client, finding.Server
	result.Properties.Tokens = finding.Tokens
	file := inCheckout(finding.File, root)
	if file != "" {
		var location sarifLocation
		location.Physical.Artifact = newSARIFArtifact(file)
		location.Physical.Region.StartLine = finding.Line
		result.Locations = []sarifLocation{location}
	}
	return result
}

// identityOf leaves out lines and figures, so that an alert keeps its identity while they move.
func identityOf(finding analyze.Finding, root string) string {
	wording := strings.Map(func(r rune) rune {
		if (r >= '0' && r <= '9') || r == ',' {
			return -1
		}
		return r
	}, finding.Message)
	sum := sha256.Sum256([]byte(strings.Join([]string{finding.Rule, inCheckout(finding.File, root), finding.Client, finding.Server, wording}, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func newSARIFArtifact(file string) sarifArtifact {
	if filepath.IsAbs(file) {
		address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
		return sarifArtifact{URI: address.String()}
	}
	address := url.URL{Path: file}
	return sarifArtifact{URI: address.String(), Base: "%SRCROOT%"}
}
