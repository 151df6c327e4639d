package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xssh/xssh/internal/test/testkit"
)

// load is a steady stream of requests.
type load struct {
	url    string
	client http.Client

	mu      sync.Mutex
	answers map[string]int // by body, or by what went wrong
}

func (l *load) request() string {
	response, err := l.client.Get(l.url)
	if err != nil {
		return "FAILED: " + err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Sprint("FAILED: ", response.Status, " ", err)
	}
	return strings.TrimSpace(string(body))
}

// during returns the distinct answers that came while work ran.
func (l *load) during(t *testing.T, work func()) []string {
	const clients, pause = 3, 5 * time.Millisecond
	l.answers = map[string]int{}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for range clients {
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				answer := l.request()
				l.mu.Lock()
				l.answers[answer]++
				l.mu.Unlock()
			}
		})
	}
	func() {
		defer running.Wait()
		defer stop()
		work()
	}()
	t.Log(l.answers)
	return slices.Sorted(maps.Keys(l.answers))
}

// serving returns the distinct answers to a few requests in a row, which HAProxy hands to its nodes in turn.
func (l *load) serving() []string {
	answers := []string{l.request(), l.request(), l.request(), l.request()}
	slices.Sort(answers)
	return slices.Compact(answers)
}

func TestARollingReleaseLosesNoRequest(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, []string{"lb1:systemd", "web1:systemd", "web2:systemd"}, nil)
	testkit.Check(t, os.CopyFS(filepath.Join(s.root, "example"), os.DirFS("../examples/rolling")))
	port := closedPort(t)
	s.write("example/roster", readFile(t, filepath.Join(s.root, "etc/roster")))
	s.write("example/master", readFile(t, "../examples/rolling/master")+"root_dir: var\n")
	s.write("example/pillar/network.sls", fmt.Sprintf(`balancer: {host: lb1, address: 127.0.0.1, port: %s}
nodes: {web1: {address: 127.0.0.1, port: %s}, web2: {address: 127.0.0.1, port: %s}}`, port, closedPort(t), closedPort(t)))
	blocks := shellBlocks(t, "../docs/how-to/rolling-release.md")
	setUp, release, badRelease, goBack := blocks[0], blocks[1], blocks[2], blocks[3]
	shop := &load{url: "http://127.0.0.1:" + port, client: http.Client{Timeout: time.Minute, Transport: new(http.Transport)}}
	defer shop.client.CloseIdleConnections()

	// step runs a block under load, and checks what was answered meanwhile and what is answered afterwards.
	step := func(block, printed string, meanwhile []string, afterwards ...string) {
		t.Helper()
		answers := shop.during(t, func() { s.asNewUser("cd example; exec 2>&1\n"+block, printed) })
		if len(answers) == 0 || slices.ContainsFunc(answers, func(answer string) bool { return !slices.Contains(meanwhile, answer) }) {
			t.Errorf("%s\nthe answers meanwhile were %q", block, answers)
		}
		if got := shop.serving(); !slices.Equal(got, afterwards) {
			t.Errorf("%s\nthe answers afterwards are %q, want %q", block, got, afterwards)
		}
	}
	first, second := []string{"release 1 from web1", "release 1 from web2"}, []string{"release 2 from web1", "release 2 from web2"}

	s.asNewUser("cd example\n" + setUp)
	for deadline := time.Now().Add(time.Minute); !slices.Equal(shop.serving(), first); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the answers after the highstate are %q", shop.serving())
		}
	}
	step(release, "6 steps: 6 changed", slices.Concat(first, second), second...)
	step(badRelease, "the release stopped with status 20", second, "release 2 from web2")
	for host, want := range map[string]string{"web1": "release 3", "web2": "release 2"} {
		if got := s.step("sh " + host + " cat /srv/shop/release.json").stdout; !strings.Contains(got, want) {
			t.Errorf("after the bad release, %s has %s", host, got)
		}
	}
	step(goBack, "web2 ok", second, second...)
}
