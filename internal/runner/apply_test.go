package runner

import (
	"io"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestAResultTooLargeToSendKeepsItsOutcome(t *testing.T) {
	in, out := io.Pipe()
	silent, hangUp := io.Pipe()
	defer hangUp.Close()
	r := &runner{peer: wire.NewPeer(silent, out, wire.Config{In: wire.FromController, Out: wire.FromHost, Heartbeat: wire.DefaultHeartbeat, Patience: patience})}
	defer r.peer.End(io.EOF)
	result := data.NewMap("result", false, "comment", "it broke", "changes", data.NewMap("stdout", strings.Repeat("x", 64<<20)))
	r.report(&task{id: 1}, outcome.Event{Tag: "cmd_|-a_|-a_|-run", Return: result})
	go r.peer.Flush()
	_, message, err := wire.NewDecoder(in, wire.FromHost).Next()
	testkit.Check(t, err)
	got := message.(*wire.Event).Return
	if got.Get("result") != false || got.Text("comment") != "it broke" || !got.Map("changes").Has("omitted") || got.Map("changes").Has("stdout") {
		t.Errorf("got the keys %v, and the changes %v", got.Keys(), got.Map("changes").Keys())
	}
}
