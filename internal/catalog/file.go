package catalog

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"os"
	"strings"
	"time"
	"unsafe"
)

// A stored file is this line, the origin, and the catalog sealed with the identity of its launch.
//
// Servers echo credentials in descriptions and URIs, and their bytes must be served unchanged, so the catalog is
// encrypted with a key that only the holder of those credentials can work out. That also detects damage.
// Inside, texts are counted and not quoted: reading one makes no copy and scans nothing.
const magic = "mcpbudget catalog 2\n"

// maxOriginBytes is how much of a file is read to find its origin.
const maxOriginBytes = 16 << 10

func sealer(key [sha256.Size]byte) cipher.AEAD {
	// Neither call can fail with a key of this size.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func encodeFile(from origin, c *Catalog, key [sha256.Size]byte) []byte {
	head := encoder(magic)
	head.flag(from.guessed)
	head.text(from.project)
	head.texts(from.vars)

	var body encoder
	body.number(uint64(c.Learned.UnixNano()))
	body.number(uint64(c.Start))
	body.number(c.Memory)
	body.number(uint64(c.Era))
	body.text(c.ServerInfo)
	body.text(c.Capabilities)
	body.text(c.Instructions)
	body.texts(c.Prompts)
	body.texts(c.Resources)
	body.texts(c.Templates)
	body.text(c.project)
	body.number(uint64(len(c.files)))
	for _, file := range c.files {
		body.text(file.name)
		body.text(file.path)
		body.number(uint64(file.size))
		body.number(uint64(file.modified))
		body.text(file.sum)
	}
	body.number(uint64(len(c.Tools)))
	for _, tool := range c.Tools {
		body.text(tool.Raw)
		for _, part := range tool.parts() {
			body.part(tool.Raw, *part)
		}
		body.flag(tool.ReadOnly)
		body.flag(tool.Destructive)
	}
	return sealer(key).Seal(head, nil, body, nil)
}

// decodeFile takes over data. It returns nil for anything that encodeFile did not make with this key.
func decodeFile(data []byte, key [sha256.Size]byte) *Catalog {
	_, sealed, ok := decodeOrigin(data)
	if !ok {
		return nil
	}
	plain, err := sealer(key).Open(sealed[:0], nil, sealed, nil)
	if err != nil {
		return nil
	}
	body := decoder{rest: plain}
	c := &Catalog{
		Learned: time.Unix(0, int64(body.number())), Start: time.Duration(body.number()), Memory: body.number(), Era: Era(body.number()),
		ServerInfo: body.text(), Capabilities: body.text(), Instructions: body.text(),
		Prompts: body.texts(), Resources: body.texts(), Templates: body.texts(), project: body.text(),
	}
	for range body.length() {
		c.files = append(c.files, fileStamp{
			name: body.text(), path: body.text(), size: int64(body.number()), modified: int64(body.number()), sum: body.text(),
		})
	}
	c.Tools = make([]Tool, body.length())
	for at := range c.Tools {
		tool := &c.Tools[at]
		tool.Raw = body.text()
		for _, part := range tool.parts() {
			*part = body.part(tool.Raw)
		}
		tool.ReadOnly, tool.Destructive = body.flag(), body.flag()
	}
	if body.failed {
		return nil
	}
	return c
}

func (t *Tool) parts() [5]*string {
	return [...]*string{&t.Name, &t.Title, &t.Description, &t.Schema, &t.Meta}
}

func readOrigin(path string) (origin, bool) {
	file, err := os.Open(path)
	if err != nil {
		return origin{}, false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxOriginBytes))
	found, _, ok := decodeOrigin(head)
	return found, ok
}

func decodeOrigin(data []byte) (found origin, rest []byte, ok bool) {
	data, ok = bytes.CutPrefix(data, []byte(magic))
	head := decoder{rest: data}
	found = origin{guessed: head.flag(), project: head.text(), vars: head.texts()}
	return found, head.rest, ok && !head.failed
}

type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) text(text string) {
	e.number(uint64(len(text)))
	*e = append(*e, text...)
}

func (e *encoder) texts(texts []string) {
	e.number(uint64(len(texts)))
	for _, text := range texts {
		e.text(text)
	}
}

// part writes text as a range of whole where it can.
func (e *encoder) part(whole, text string) {
	at := strings.Index(whole, text)
	e.flag(at >= 0)
	if at < 0 {
		e.text(text)
		return
	}
	e.number(uint64(at))
	e.number(uint64(len(text)))
}

// A decoder reads what an encoder wrote. Its texts share the bytes of rest, which must not change afterwards.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length reads a count of bytes or of items, neither of which can be more than the bytes that are left.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.failed = true
		return 0
	}
	return int(n)
}

func (d *decoder) flag() bool { return d.number() == 1 }

func (d *decoder) text() string {
	size := d.length()
	text := unsafe.String(unsafe.SliceData(d.rest), size)
	d.rest = d.rest[size:]
	return text
}

func (d *decoder) texts() []string {
	var texts []string
	for range d.length() {
		texts = append(texts, d.text())
	}
	return texts
}

func (d *decoder) part(whole string) string {
	if !d.flag() {
		return d.text()
	}
	at, size := d.number(), d.number()
	if at > uint64(len(whole)) || size > uint64(len(whole))-at {
		d.failed = true
		return ""
	}
	return whole[at : at+size]
}
