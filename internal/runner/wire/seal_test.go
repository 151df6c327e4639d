package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// sealedPair returns the two ends of a sealed channel, and what is under way in each direction.
func sealedPair(t *testing.T) (controller, runner Streams, down, up *bytes.Buffer) {
	t.Helper()
	down, up = new(bytes.Buffer), new(bytes.Buffer)
	key := testkit.Must(NewSealKey())
	runner, answer, err := AnswerSeal(key.Offer(), Streams{down, up})
	testkit.Check(t, err)
	up.Write(answer)
	return testkit.Must(key.Accept(Streams{up, down})), runner, down, up
}

func TestSealHidesBothDirections(t *testing.T) {
	for _, size := range []int{1, longestRecord / 8, longestRecord/8 + 1, 100_000} {
		controller, runner, down, up := sealedPair(t)
		text := strings.Repeat("hunter22", size)
		for _, end := range []Streams{controller, runner} {
			testkit.Must(io.WriteString(end, text))
		}
		if strings.Contains(down.String()+up.String(), "hunter22") || bytes.Equal(down.Bytes(), up.Bytes()) {
			t.Errorf("%d: the text shows, or both directions have one key", size)
		}
		for _, end := range []Streams{controller, runner} {
			if got := testkit.Must(io.ReadAll(end)); string(got) != text {
				t.Errorf("sent %d bytes, and got %d others", len(text), len(got))
			}
		}
	}
}

func TestSealRefusesWhatWasNotSent(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(record []byte) []byte
		want  error
	}{
		"a changed bit":    {func(b []byte) []byte { b[5] ^= 1; return b }, ErrGarbled},
		"a record twice":   {func(b []byte) []byte { return slices.Concat(b, b) }, ErrGarbled},
		"a broadcast":      {func(b []byte) []byte { return append(b, "Broadcast message"...) }, ErrGarbled},
		"half of a record": {func(b []byte) []byte { return b[:lengthSize] }, io.ErrUnexpectedEOF},
	} {
		controller, runner, _, up := sealedPair(t)
		testkit.Must(io.WriteString(runner, "result"))
		*up = *bytes.NewBuffer(c.spoil(up.Bytes()))
		if got, err := io.ReadAll(controller); !errors.Is(err, c.want) || !strings.HasPrefix("result", string(got)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
