package era

import "testing"

func TestWhatALegacyClientCannotTake(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{LegacyToolResult(`{"content":[],"structuredContent":[1]}`), `{"content":[{"type":"text","text":"[1]"}]}`},
		{LegacyToolResult(`{ "structuredContent":{} }`), `{ "structuredContent":{} }`},
		{LegacyTool(`{"name":"a","outputSchema":{"type":"array"}}`), `{"name":"a"}`},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}
