package wire

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
)

func everyType() *data.Map {
	parsed := &data.Map{Ordered: true, Aggregate: true}
	parsed.SetAt("z", 1, 7)
	parsed.SetAt("a", &data.List{Items: []data.Value{"x"}, Aggregate: true}, 9)
	return data.NewMap(
		"text", "h\xffé", "bytes", data.Bytes("\x00\xff"), "null", nil, true, false, 7, math.MinInt64+int64(0), 2.5, math.Inf(-1), "whole", 1.0,
		"big", new(big.Int).Lsh(big.NewInt(-1), 100), data.Tuple{"k", int64(1)}, data.Tuple{nil}, "parsed", parsed,
	)
}

func everyMessage() []Message {
	ref := fileserver.Ref{Saltenv: "dev", Path: "a/b"}
	bundle := Manifest{
		Files:    []File{{Ref: ref, Missing: true, Info: fileserver.Info{Size: 1 << 40, Mode: fs.ModeDir | 0o755, SHA256: "ab"}, Inline: true, Content: "c"}},
		Listings: []Listing{{ref, []fileserver.Entry{{Path: "p", Dir: true, Link: "l"}}}},
	}
	return []Message{
		&Hello{Version, "fault", everyType(), []string{"fqdn"}, Boot{"id", 1 << 40}}, &Renew{}, &Heartbeat{}, &Log{slog.LevelDebug, "text"},
		&Setup{data.Target{ID: "id", Groups: []string{"g"}, Grains: everyType(), Saltenv: "s", Pillarenv: "p"}, everyType(), everyType(), true, []string{"e"}, slog.LevelWarn},
		&Stop{true}, &Credit{1 << 20}, &Call{"f", arg.List{Positional: []data.Value{nil, "x"}, Keywords: everyType()}, true}, &Grain{"g"},
		&Apply{
			Chunks: []state.Chunk{{Low: everyType(), Pos: diag.Pos{File: "f", Line: 3}, IDPos: diag.Pos{File: "g", Line: 2}}},
			OnlyID: "id", Locking: Locking{true, true}, Holder: "holder", Scope: "scope", Manifest: bundle, Secrets: []string{"plum"},
			Origin: Origin{"20260131093000123456", "state.apply", "ada", "laptop", "c0ffee", true, []RemoteSLS{{"base", "app", "file:///formula", "decade"}}},
			Undo:   Undo{true, 1 << 40, true, 30e9, true, "20260131092000123456", true},
		},
		&Fetch{[]fileserver.Ref{ref}}, &List{ref}, &Open{ref}, &Event{Tag: "started"}, &Data{"d"}, &bundle,
		&Done{everyType(), true, -9, []string{"f"}, true}, &Pillar{everyType()}, &Borrow{"import", "salt"},
		&Put{"path", "name", true}, &Get{"path"}, &Output{"line", true}, &Login{},
		&Calls{[]Call{{"f", arg.List{Positional: []data.Value{"x"}, Keywords: everyType()}, true}}, true}, &Answer{Done{everyType(), true, 1, []string{"f"}, true}},
	}
}

var exactly = cmp.Exporter(func(reflect.Type) bool { return true })

func mustEncode(t testing.TB, m Message, limits Limits) []byte {
	t.Helper()
	frame, err := Encode(nil, 42, m, limits)
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

func TestEveryMessageSurvives(t *testing.T) {
	if len(everyMessage()) != len(kinds) {
		t.Fatal("a kind of message has no example")
	}
	for _, want := range everyMessage() {
		id, got, err := NewDecoder(bytes.NewReader(mustEncode(t, want, FromHost)), FromHost).Next()
		if diff := cmp.Diff(want, got, exactly); id != 42 || err != nil || diff != "" {
			t.Errorf("%T: id %d, error %v\n%s", want, id, err, diff)
		}
	}
}

func TestCompressesOnlyWhenItPays(t *testing.T) {
	noise := make([]byte, 50_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for text, want := range map[string]bool{"short": false, strings.Repeat("long ", 10_000): true, string(noise): false} {
		frame := mustEncode(t, &Log{Text: text}, FromController)
		_, m, err := NewDecoder(bytes.NewReader(frame), FromController).Next()
		if got := frame[12]&deflated != 0; got != want || err != nil || m.(*Log).Text != text {
			t.Errorf("%d bytes: compressed %v, error %v", len(text), got, err)
		}
	}
}

func forge(m Message, payload []byte) []byte {
	frame, _ := Encode(nil, 1, m, FromController)
	kind := frame[12]
	frame = append(frame[:headerSize], payload...)
	fillHeader(frame, 1, kind)
	return frame
}

func TestRefusesBadFrames(t *testing.T) {
	small := Limits{Message: 1 << 20, Total: 2 << 20}
	good := mustEncode(t, &Log{Text: "hello"}, small)
	const null, tuple, dict = tagNull * 2, tagTuple * 2, tagMap * 2 // as zigzag numbers
	for name, c := range map[string]struct {
		stream []byte
		want   error
	}{
		"text":             {[]byte("Broadcast message from root"), ErrGarbled},
		"altered":          {bytes.Replace(good, []byte("hello"), []byte("jello"), 1), ErrGarbled},
		"cut":              {good[:len(good)-1], io.ErrUnexpectedEOF},
		"huge":             {[]byte{0, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0, 1}, ErrTooLarge},
		"compressed":       {mustEncode(t, &Log{Text: strings.Repeat("a", 1<<19)}, FromController), ErrGarbled},
		"deep":             {forge(&Done{}, bytes.Repeat([]byte{tuple, 1}, 100_000)), ErrTooDeep},
		"many tiny items":  {forge(&Done{}, append([]byte{tuple, 0x80, 0x80, 0x08}, make([]byte, 1<<17)...)), ErrTooLarge},
		"a count of lies":  {forge(&Done{}, []byte{tuple, 0xff, 0xff, 0xff, 0xff, 0x7f}), errMalformed},
		"a map as key":     {forge(&Done{}, []byte{dict, 0, 0, 1, dict, 0, 0, 0, null, 0, 0, 0, 0}), errMalformed},
		"trailing bytes":   {forge(&Heartbeat{}, []byte{1}), errMalformed},
		"a flood of empty": {bytes.Repeat(mustEncode(t, &Heartbeat{}, small), 10_000), ErrTooLarge},
	} {
		var err error
		for decoder := NewDecoder(bytes.NewReader(c.stream), small); err == nil; {
			_, _, err = decoder.Next()
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestRefusesToSendWhatCannotArrive(t *testing.T) {
	cycle, bomb := new(data.List), data.NewList("x")
	cycle.Append(cycle)
	for range 60 {
		bomb = data.NewList(bomb, bomb)
	}
	for want, value := range map[error]data.Value{ErrTooDeep: cycle, ErrTooLarge: bomb} {
		if _, err := Encode(nil, 1, &Done{Value: value}, Limits{Message: 1 << 20}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if _, err := Encode(nil, 1, &Done{Value: struct{}{}}, FromHost); err == nil {
		t.Error("sent a value that is not data")
	}
}

func TestFailureKeepsFaultsApartAndPrintable(t *testing.T) {
	err := Failure(errors.Join(errors.New("one\x1b[2J\u009b"), fs.ErrNotExist)).Err()
	if errs := diag.Split(err); len(errs) != 2 || errs[0].Error() != "one\\x1b[2J\\u009b" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %q", errs)
	}
	if err := Failure(nil).Err(); err != nil {
		t.Errorf("no error became %v", err)
	}
}

// FuzzDecoder seals each input, or the checksum would keep the fuzzer from the codec.
func FuzzDecoder(f *testing.F) {
	for _, m := range everyMessage() {
		frame := mustEncode(f, m, FromHost)
		f.Add(frame[12], frame[headerSize:])
		f.Add(frame[12]|deflated, deflate(frame[headerSize:])[headerSize:])
	}
	limits := Limits{Message: 1 << 20, Compress: true}
	f.Fuzz(func(t *testing.T, kind byte, payload []byte) {
		_, _, _ = NewDecoder(bytes.NewReader(payload), limits).Next()

		frame := append(make([]byte, headerSize), payload...)
		fillHeader(frame, 1, kind)
		_, m, err := NewDecoder(bytes.NewReader(frame), limits).Next()
		if hello, ok := m.(*Hello); err != nil || ok && hello.Version != Version {
			return
		}
		once := mustEncode(t, m, FromHost)
		_, again, err := NewDecoder(bytes.NewReader(once), FromHost).Next()
		if err != nil || !bytes.Equal(once, mustEncode(t, again, FromHost)) {
			t.Fatalf("%#v does not survive a second trip: %v", m, err)
		}
	})
}
