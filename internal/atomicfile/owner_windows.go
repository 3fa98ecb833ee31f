package atomicfile

import (
	"io/fs"
	"os"
)

// On Windows a new file takes its permissions from its folder, and a folder cannot be synced.

func copyOwner(*os.File, fs.FileInfo) error { return nil }

func syncFolder(string) {}
