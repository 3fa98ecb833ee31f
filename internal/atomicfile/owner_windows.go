package atomicfile

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// heldErrors are what Windows answers while another program has the file open.
var heldErrors = []error{windows.ERROR_ACCESS_DENIED, windows.ERROR_SHARING_VIOLATION}

// On Windows a file's owner does not decide who may read it, and a folder cannot be synced.

func copyOwner(*os.File, fs.FileInfo) error { return nil }

func syncFolder(string) {}
