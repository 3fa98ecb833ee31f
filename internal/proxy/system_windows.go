package proxy

import "os"

// polled leaves the file as it is: anonymous pipes cannot be polled on Windows.
func polled(file *os.File) (*os.File, bool) { return file, false }

func look(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{exists: true, size: info.Size(), written: info.ModTime().UnixNano()}
}
