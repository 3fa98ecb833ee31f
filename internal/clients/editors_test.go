package clients

import "testing"

func TestEditorsNameAFolderByEachSystemsPaths(t *testing.T) {
	for _, c := range []struct {
		system, folder, uri string
		want                bool
	}{
		{"windows", `C:\Users\Jo Ann\App`, "file:///c%3A/Users/Jo%20Ann/App", true},
		{"windows", `\\Host\Share\App`, "file://host/Share/App", true},
		{"windows", `\\Other\Share\App`, "file://host/Share/App", false},
		{"darwin", "/Users/Jo/App", "file:///users/jo/app/", true},
		{"linux", "/Users/Jo/App", "file:///users/jo/app", false},
		{"linux", "/Users/Jo/App", "vscode-remote://host/Users/Jo/App", false},
	} {
		if namesFolder(c.system, c.uri, c.folder) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
