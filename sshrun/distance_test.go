package sshrun

import (
	"net"
	"runtime"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestDistanceIsToldFromLoad(t *testing.T) {
	for name, c := range map[string]struct {
		network time.Duration
		trips   []time.Duration // in milliseconds, and no more than are needed
		far     bool
	}{
		"far":                     {80, nil, true},
		"near":                    {1, []time.Duration{2}, false},
		"busy at first":           {1, []time.Duration{200, 90, 4}, false},
		"busy throughout":         {1, []time.Duration{200, 90, 140, 45, 300, 47}, false},
		"far behind a tunnel":     {1, []time.Duration{52, 51, 54}, true},
		"far, and busy at first":  {1, []time.Duration{200, 51, 120, 53, 52}, true},
		"unsteady behind a proxy": {0, []time.Duration{200, 90, 140, 45, 300, 60}, true},
		"near behind a proxy":     {0, []time.Duration{90, 3}, false},
	} {
		asked := 0
		far := isFar(c.network, 30, func() (time.Duration, error) {
			asked++
			return c.trips[asked-1], nil
		})
		if far != c.far || asked != len(c.trips) {
			t.Errorf("%s: far is %v after %d round trips", name, far, asked)
		}
	}
}

func TestTheKernelKnowsASocketsDelay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux is asked")
	}
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	conn := testkit.Must(net.Dial("tcp", listener.Addr().String()))
	defer conn.Close()
	if delay := networkDelay(conn); delay <= 0 || delay > time.Minute {
		t.Errorf("loopback has a delay of %v", delay)
	}
}
