package tokencount

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
)

// A digest stands for a text, so that saved counts reveal none.
type digest [16]byte

func digestOf(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:len(digest{})])
}

// A memo holds the counts of whole texts: those used in this run, and those that earlier runs saved.
type memo struct {
	used, saved map[digest]int
	grew        bool
}

func (m *memo) get(key digest) (int, bool) {
	count, known := m.used[key]
	if !known {
		count, known = m.saved[key]
		if known {
			m.use(key, count)
		}
	}
	return count, known
}

func (m *memo) put(key digest, count int) {
	m.use(key, count)
	m.grew = true
}

func (m *memo) use(key digest, count int) {
	if m.used == nil {
		m.used = map[digest]int{}
	}
	m.used[key] = count
}

// A snapshot is the header, a digest and a 32-bit count for each text, and the digest of all that.
const (
	snapshotHeader = "mcpbudget counts 1\n"
	recordSize     = len(digest{}) + 4
	// Past this many saved counts, those that a run did not use are dropped.
	mostSaved = 50_000
)

// Restore takes in a Snapshot made in the same encoding. It reports false, changing nothing, for any other bytes.
func (c *Counter) Restore(snapshot []byte) bool {
	end := len(snapshot) - len(digest{})
	if end < 0 || digestOf(string(snapshot[:end])) != digest(snapshot[end:]) {
		return false
	}
	records, ours := bytes.CutPrefix(snapshot[:end], []byte(snapshotHeader))
	if !ours {
		return false
	}
	saved := make(map[digest]int, len(records)/recordSize)
	for ; len(records) >= recordSize; records = records[recordSize:] {
		saved[digest(records)] = int(binary.LittleEndian.Uint32(records[len(digest{}):]))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.texts.saved = saved
	return true
}

// Snapshot returns the counts so far, for a later run to Restore, or nil if none is new since the last call.
func (c *Counter) Snapshot() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.texts.grew {
		return nil
	}
	c.texts.grew = false
	counts := maps.Clone(c.texts.used)
	if len(c.texts.saved) <= mostSaved {
		maps.Copy(counts, c.texts.saved)
	}
	snapshot := []byte(snapshotHeader)
	for key, count := range counts {
		snapshot = binary.LittleEndian.AppendUint32(append(snapshot, key[:]...), uint32(count))
	}
	sum := digestOf(string(snapshot))
	return append(snapshot, sum[:]...)
}
