package lockfile

import (
	"testing"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
)

func TestPortable(t *testing.T) {
	folders := []StandIn{{"/home/zoë", "<home>"}, {"/home/zoë/app", "<project>"}}
	spec := launch.Spec{Vars: map[string]string{"API_TOKEN": "s3cr3t-value-1", "STAGE": "production"}}
	got := Portable(&catalog.Catalog{
		Instructions: "In /home/zoë/app, not /home/zoë/apple or /mnt/home/zoë; see file:///home/zoë/app/x.",
		Tools: []catalog.Tool{{
			Description: "Uses s3cr3t-value-1 in production",
			Schema:      `{"default": "Roots:\n\/home\/zo\u00eb\/app"}`,
		}},
	}, spec, folders, nil)
	for _, pair := range [][2]string{
		{got.Instructions, "In <project>, not <home>/apple or /mnt/home/zoë; see file://<project>/x."},
		{got.Tools[0].Description, "Uses <secret> in production"},
		{got.Tools[0].Schema, `{"default":"Roots:\n<project>"}`},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got  %s\nwant %s", pair[0], pair[1])
		}
	}
}

func TestPortableKeepsAnExampleThatWasLockedElsewhere(t *testing.T) {
	offered := &catalog.Catalog{Instructions: "Try /app.", Tools: []catalog.Tool{
		{Name: "example", Description: "Such as /app/main.go"}, {Name: "echo", Description: "Reads below /app"},
	}}
	locked := &Server{
		Instructions: Text{Digest: digestOf(offered.Instructions)},
		Tools:        []Tool{{Text: Text{Digest: toolDigest(offered.Tools[0])}}},
	}
	got := Portable(offered, launch.Spec{}, []StandIn{{"/app", "<project>"}}, locked)
	if text := got.Instructions + " " + got.Tools[0].Description + ". " + got.Tools[1].Description; text != "Try /app. Such as /app/main.go. Reads below <project>" {
		t.Error(text)
	}
}
