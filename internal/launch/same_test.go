package launch

import "testing"

func TestEachSenseOfTheSameServerIsStricter(t *testing.T) {
	local, remote := Spec{Command: "x"}, Spec{URL: "https://example.test"}
	for _, c := range []struct {
		a, b Spec
		want [3]bool
	}{
		{local, Spec{Command: "x", Env: []string{"A=b"}}, [3]bool{true, true, true}},
		{local, Spec{Command: "x", Capabilities: "{}"}, [3]bool{true, true, false}},
		{local, Spec{Command: "x", Dir: "/elsewhere"}, [3]bool{true, false, false}},
		{local, Spec{Command: "x", Vars: map[string]string{"A": "b"}}, [3]bool{true, false, false}},
		{local, Spec{Command: "x", Args: []string{"y"}}, [3]bool{}},
		{remote, Spec{URL: remote.URL, Dir: "/elsewhere"}, [3]bool{true, true, false}},
		{remote, Spec{URL: remote.URL, Headers: map[string]string{"A": "b"}}, [3]bool{true, false, false}},
		{remote, local, [3]bool{}},
	} {
		if got := [3]bool{c.a.SameTarget(c.b), c.a.SameServer(c.b), c.a.SameRun(c.b)}; got != c.want {
			t.Errorf("%+v and %+v: got %v, want %v", c.a, c.b, got, c.want)
		}
	}
}
