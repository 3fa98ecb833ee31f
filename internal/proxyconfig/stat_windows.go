package proxyconfig

import "os"

func look(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{exists: true, size: info.Size(), written: info.ModTime().UnixNano()}
}
