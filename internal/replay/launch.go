package replay

import (
	"slices"
	"strconv"
	"unsafe"
)

// MaxBytes is the size of the largest file that is loaded.
const MaxBytes = 16 << 20

// A Launch is what a process was started with. Each has a file for its recording. No two calls of Seal or Load may overlap.
//
// The file is named after the arguments, the working folder and the names of all variables. It begins with the names
// of the variables whose values count. The rest is sealed with a key made from all that, those values and the binary,
// so that no other launch can open it, and nobody who lacks the launch's credentials.
type Launch struct {
	// Folder holds the recordings, and Path is that of this launch.
	Folder, Path string
	environ      []string
	base         digest
}

// newLaunch takes a stamp of the binary.
func newLaunch(folder, binary, dir string, args, environ []string) *Launch {
	names := make([]string, len(environ))
	for at, pair := range environ {
		names[at], _, _ = cut(pair, '=')
	}
	slices.Sort(names) // Codex passes them in another order each time.
	base := digest{}.with(dir, strconv.Itoa(len(args))).with(args...).with(names...)
	name := strconv.FormatUint(base.with("name").number(), 16)
	return &Launch{Folder: folder, Path: folder + "/" + name, environ: environ, base: base.with("key", binary)}
}

// key takes the names of variables, each followed by "=".
func (l *Launch) key(names string) digest {
	key := l.base.with(names)
	for names != "" {
		var name string
		name, names, _ = cut(names, '=')
		for _, pair := range l.environ {
			if len(pair) > len(name) && pair[len(name)] == '=' && pair[:len(name)] == name {
				key = key.with(pair)
			}
		}
	}
	return key
}

// Seal returns the file for a recording that depends on the values of these variables, or nil if it cannot be stored.
func (l *Launch) Seal(r *Recording, variables []string) []byte {
	var names []byte
	for _, name := range variables {
		names = append(append(names, name...), '=')
	}
	plain := r.encode()
	if plain == nil {
		return nil
	}
	return slices.Concat(names, []byte{0}, l.key(string(names)).seal(plain))
}

// Load returns the launch's recording, or nil if it has none that holds.
func (l *Launch) Load() *Recording {
	data := readFile(l.Path)
	end := slices.Index(data, 0)
	if end < 0 {
		return nil
	}
	plain, ok := l.key(asText(data[:end])).open(data[end+1:])
	if !ok {
		return nil
	}
	if r := decode(asText(plain)); r.holds() {
		return r
	}
	return nil
}

// asText makes no copy, so the text changes if the bytes do.
func asText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
