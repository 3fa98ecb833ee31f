package proxy

import "os"

// polled leaves the file as it is: anonymous pipes cannot be polled on Windows.
func polled(file *os.File) (*os.File, bool) { return file, false }
