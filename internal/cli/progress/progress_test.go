package progress

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"
)

// screen records what is written to it.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

// take returns what was written since the last call.
func (s *screen) take() string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.text.Reset()
	return s.text.String()
}

func live(s *screen, total int) *Meter {
	return start(&Meter{w: s, total: total, size: func() (int, int) { return 40, 24 }})
}

func TestShortRunsShowNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s screen
		for _, m := range []*Meter{live(&s, 1), New(&s, 1), nil} {
			m.Step("web1", "connecting")
			time.Sleep(liveAfter / 4)
			m.Suspend(func() {})
			m.Done("web1", false)
			m.Close()
		}
		if got := s.take(); got != "" {
			t.Errorf("wrote %q", got)
		}
	})
}

func TestPlainLinesSlowDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s screen
		m := New(&s, 3)
		defer m.Close()
		m.Step("web1", "pkg.installed \x1b[2J")
		m.Done("db1", true)
		time.Sleep(75 * time.Second)
		want := `[10s] 1/3 done, 1 running, 1 failed; slowest: web1, 10s at pkg.installed \x1b[2J
[30s] 1/3 done, 1 running, 1 failed; slowest: web1, 30s at pkg.installed \x1b[2J
[1m10s] 1/3 done, 1 running, 1 failed; slowest: web1, 1m10s at pkg.installed \x1b[2J
`
		if diff := cmp.Diff(want, s.take()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestResultsPrintAboveTheFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s screen
		m := live(&s, 2)
		m.Step("web1", "nginx")
		time.Sleep(1500 * time.Millisecond)
		s.take()
		m.Suspend(func() {
			m.Suspend(func() { _, _ = s.Write([]byte("result\n")) })
			time.Sleep(time.Second)
		})
		m.Close()
		m.Suspend(func() {})
		const erase = "\r\x1b[J\r"
		want := erase + "result\n" + "\r0/2 done  1 running  2s\x1b[K\r\n  web1    2s  nginx\x1b[J\r\x1b[1A" + erase
		if diff := cmp.Diff(want, s.take()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestFrameFitsEveryTerminal(t *testing.T) {
	long := time.Now().Add(-100 * time.Hour)
	m := Meter{total: 5000, done: 4000, failed: 1, started: long, running: map[string]step{
		"web1": {"a\nb\x1b[2J", long}, strings.Repeat("主机", 40): {strings.Repeat("状态", 90), long}, "c": {"", long},
	}}
	for columns := 1; columns < 200; columns++ {
		for _, rows := range []int{1, 4, 50} {
			lines := m.frame(columns, rows)
			if len(lines) > rows || columns > 25 && !strings.Contains(lines[0], "1 failed") {
				t.Fatalf("%dx%d: %q", columns, rows, lines)
			}
			for _, line := range lines {
				if runewidth.StringWidth(line) >= columns || strings.ContainsAny(line, "\n\x1b") {
					t.Fatalf("%d columns: %q", columns, line)
				}
			}
		}
	}
}
