package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// readAll describes each message and each bad line.
func readAll(in io.Reader, limit int) (got []string) {
	reader := NewReader(in)
	reader.limit = limit
	for {
		message, err := reader.Read()
		if bad, ok := errors.AsType[*BadMessage](err); ok {
			got = append(got, fmt.Sprintf("bad %d id=%s request=%t", bad.Code, bad.ID, bad.Request))
		} else if err != nil {
			return got
		} else {
			got = append(got, string(message.Append(nil)))
		}
	}
}

func TestReader(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	long := strings.Repeat("x", 300<<10)
	for name, test := range map[string]struct {
		in   string
		want []string
	}{
		"blank lines, BOM, CRLF, no last newline": {"\uFEFF" + ping + "\r\n\n \n" + ping, []string{ping, ping}},
		"batch":                   {"[" + ping + ", 5]\n[]\n", []string{ping, "bad -32600 id= request=false", "bad -32600 id= request=false"}},
		"text":                    {"[info] ready\n" + ping, []string{"bad -32700 id= request=false", ping}},
		"cut short":               {`{"jsonrpc":"2.0","id":5,"method":`, []string{"bad -32700 id= request=false"}},
		"NaN":                     {`{"result":{"a":NaN,"id":3},"id":"x"}`, []string{`bad -32700 id="x" request=false`}},
		"no method":               {`{"id":5}`, []string{"bad -32600 id=5 request=false"}},
		"bad id":                  {`{"id":{},"method":"ping"}`, []string{"bad -32600 id= request=true"}},
		"the last duplicate wins": {`{"id":1,"method":"a","\u006dethod":"ping"}`, []string{ping}},
		"null error":              {`{"id":9007199254740993,"error":null,"result":{"b":1.0, "a":"\u003c"}}`, []string{`{"jsonrpc":"2.0","id":9007199254740993,"result":{"b":1.0, "a":"\u003c"}}`}},
		"too deep":                {`{"id":2,"result":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + "}", []string{"bad -32700 id=2 request=false"}},
		"brackets in a string":    {`{"id":2,"result":"\"` + strings.Repeat("[", 20_000) + `"}`, []string{`{"jsonrpc":"2.0","id":2,"result":"\"` + strings.Repeat("[", 20_000) + `"}`}},
		"too large, id first":     {`{"id":7,"method":"m","params":{"id":8,"a":"` + long + "\"}}\n" + ping, []string{"bad -32600 id=7 request=true", ping}},
		"too large, id last":      {`{"result":{"id":8,"a":"` + long + `"},"id":7,"jsonrpc":"2.0"}` + "\n" + ping, []string{"bad -32600 id=7 request=false", ping}},
		"long":                    {`{"id":7,"result":"` + long[:150<<10] + `"}`, []string{`{"jsonrpc":"2.0","id":7,"result":"` + long[:150<<10] + `"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, readAll(iotest.HalfReader(strings.NewReader(test.in)), 200<<10)); diff != "" {
				t.Errorf("%.2000s", diff)
			}
		})
	}
}

func TestWriterKeepsOrderAndNeverWaitsForItsReader(t *testing.T) {
	in, out := io.Pipe()
	writer := NewWriter(out)
	var want []string
	for id := range 200 {
		message := Message{ID: fmt.Sprint(id), Result: Quote(strings.Repeat("x", id*id))}
		writer.Send(message)
		want = append(want, string(message.Append(nil)))
	}
	writer.Close()
	go func() {
		<-writer.Done()
		out.Close()
	}()
	if !cmp.Equal(want, readAll(in, MaxBytes)) {
		t.Error("the messages came back changed")
	}
}

func TestEdits(t *testing.T) {
	for got, want := range map[string]string{
		Set(`{"a":1.0, "b":{ "c":2 },"\u0061":3}`, "a", "4", "d", ""): `{"b":{ "c":2 },"a":4}`,
		Set("", `q"`, "1"):                       `{"q\"":1}`,
		Get(`{"a.b":{"c":1,"c":2}}`, "a.b", "c"): "2",
		Get(`["a"]`, "0"):                        "",
		WithoutModernMeta(`{"_meta":{"` + MetaVersion + `":"v"},"x":1}`):      `{"x":1}`,
		WithoutModernMeta(`{"_meta":{"` + MetaLogLevel + `":"v","t":1e400}}`): `{"_meta":{"t":1e400}}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a\"\\","arguments":[1e5,null,true]}}`,
		`{"id":"x","error":{"code":1}}`, ` { "id" : -1 , "result" : "" } `, `{"method":"\ud83d\ude00"}`, `[{"id":1,"result":1},[]]`, `{"id":1`, "\n\x00\xff",
	} {
		f.Add(seed)
	}
}

// FuzzParse holds the parser to encoding/json: it must see the same members, and write what reads back the same.
func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		message, err := Parse(text)
		if bad, ok := errors.AsType[*BadMessage](err); ok {
			if bad.ID != "" && !json.Valid([]byte(bad.ID)) {
				t.Fatalf("salvaged the id %q", bad.ID)
			}
			return
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &members); err != nil {
			t.Fatalf("accepted what is not an object: %v", err)
		}
		for key, got := range map[string]string{"id": message.ID, "params": message.Params, "result": message.Result, "error": message.Error} {
			if got != "" && got != string(members[key]) {
				t.Fatalf("%s is %s, want %s", key, got, members[key])
			}
		}
		written := message.Append(nil)
		if again, err := Parse(string(written)); !json.Valid(written) || err != nil || (again != message && utf8.ValidString(text)) {
			t.Fatalf("%s reads back as %+v, %v", written, again, err)
		}
	})
}

// FuzzReader checks that no input upsets the line after it, and that the size of reads makes no difference.
func FuzzReader(f *testing.F) {
	addSeeds(f)
	const last = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n" + last
		whole := readAll(strings.NewReader(text), MaxBytes)
		if whole[len(whole)-1] != last || !cmp.Equal(whole, readAll(iotest.OneByteReader(strings.NewReader(text)), MaxBytes)) {
			t.Fatalf("read %q", whole)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, size := range []int{100, 5 << 20} {
		line := []byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"` + strings.Repeat("x", size) + `"}]}}` + "\n")
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			in := bytes.NewReader(nil)
			reader := NewReader(in)
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				in.Reset(line)
				if _, err := reader.Read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
