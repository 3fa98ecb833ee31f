package wire

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
)

func TestPipeCarriesEveryByteAndReportsTheEnd(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var pieces [][]byte
	for at, size := range []int{1, 0, 5000, 15_000, 15_000, 15_000, 15_000, 15_000, 300_000, 2} {
		pieces = append(pieces, []byte(strings.Repeat(string(rune('a'+at)), size)))
	}
	go func() {
		defer writer.Close()
		out := Pipe(writer)
		for _, piece := range pieces {
			if count, err := out.Write(piece); count != len(piece) || err != nil {
				t.Errorf("wrote %d of %d bytes: %v", count, len(piece), err)
			}
		}
	}()
	if got, err := io.ReadAll(Pipe(reader)); err != nil || !bytes.Equal(got, bytes.Join(pieces, nil)) {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
}

func TestPipeWithoutAReaderFails(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	if _, err := Pipe(writer).Write([]byte("text")); err == nil {
		t.Error("the write succeeded")
	}
}
