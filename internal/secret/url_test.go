package secret

import "testing"

func TestATokenInPlaceOfAURLsUserIsMasked(t *testing.T) {
	for address, want := range map[string]string{
		"https://a1b2c3d4e5f6a7b8:x-oauth-basic@host.test/mcp": "https://***:***@host.test/mcp",
		"https://hunter:@host.test/mcp":                        "https://***:@host.test/mcp",
	} {
		if got := URL(address); got != want {
			t.Errorf("%s is shown as %s, want %s", address, got, want)
		}
	}
}
