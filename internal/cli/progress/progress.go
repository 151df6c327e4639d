// Package progress shows how far a run has come: live on a terminal, and
// elsewhere as an occasional plain line. A short run shows nothing.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	redrawEvery = 100 * time.Millisecond
	liveAfter   = 400 * time.Millisecond
	// Plain lines come at doubling intervals between these two.
	firstPlain, slowestPlain = 10 * time.Second, time.Minute
)

// Meter follows one run. It is safe for concurrent use, and a nil *Meter shows nothing.
type Meter struct {
	w       io.Writer
	size    func() (columns, rows int) // nil unless live
	color   bool
	started time.Time
	stop    func()

	mu                  sync.Mutex
	total, done, failed int
	running             map[string]step
	stages              []stage
	staged              bool
	suspended           int
	closed              bool
	shown               string // the frame on the screen
}

type step struct {
	what  string
	since time.Time
}

// New starts a meter for a number of hosts. It is live if w is a terminal that can move its cursor.
func New(w io.Writer, total int) *Meter {
	file, ok := w.(*os.File)
	if kind := os.Getenv("TERM"); !ok || kind == "" || kind == "dumb" || os.Getenv("CI") != "" || !term.IsTerminal(int(file.Fd())) {
		return Plain(w, total)
	}
	return start(&Meter{w: w, total: total, color: os.Getenv("NO_COLOR") == "", size: func() (int, int) {
		columns, rows, err := term.GetSize(int(file.Fd()))
		if err != nil || columns == 0 || rows == 0 {
			return 80, 24
		}
		return columns, rows
	}})
}

// Plain starts a meter that never moves the cursor. Use it when results go
// down a pipe, since the program at its end may be writing to the same terminal.
func Plain(w io.Writer, total int) *Meter { return start(&Meter{w: w, total: total}) }

func start(m *Meter) *Meter {
	m.started, m.running = time.Now(), map[string]step{}
	stop := make(chan struct{})
	var ticking sync.WaitGroup
	m.stop = sync.OnceFunc(func() {
		close(stop)
		ticking.Wait()
	})
	wait, longest := firstPlain, slowestPlain
	if m.size != nil {
		wait, longest = liveAfter, redrawEvery
	}
	ticking.Go(func() {
		for ; ; wait = min(2*wait, longest) {
			select {
			case <-stop:
				return
			case <-time.After(wait):
				m.tick()
			}
		}
	})
	return m
}

// Step records what a host is doing now. From its first step it counts as running.
func (m *Meter) Step(host, what string) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running[host] = step{what, time.Now()}
}

// Done records that a host has finished.
func (m *Meter) Done(host string, failed bool) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.running, host)
	m.done++
	if failed {
		m.failed++
	}
}

// Suspend takes the meter off the screen while write prints whole lines, or prompts.
// Calls may nest and overlap: they do not wait for one another.
func (m *Meter) Suspend(write func()) {
	if m == nil {
		write()
		return
	}
	m.mu.Lock()
	m.suspended++
	m.show("")
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.suspended--
		m.redraw()
	}()
	write()
}

// Close stops the meter and takes it off the screen.
func (m *Meter) Close() {
	if m == nil {
		return
	}
	m.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.show("")
}

func (m *Meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size == nil && m.suspended == 0 && m.total > 0 {
		fmt.Fprintln(m.w, m.plainLine())
	}
	m.redraw()
}

func (m *Meter) redraw() {
	if m.size != nil && m.suspended == 0 && !m.closed && m.total > 0 && time.Since(m.started) >= liveAfter {
		m.show(strings.Join(m.frame(m.size()), "\n"))
	}
}

// show replaces the frame on the screen. The cursor rests at the frame's start, so
// erasing needs no count of lines, which a resize would spoil, and cannot reach what is above.
func (m *Meter) show(frame string) {
	if frame == m.shown {
		return
	}
	m.shown = frame
	const eraseLineEnd, eraseBelow = "\x1b[K", "\x1b[J"
	text := "\r" + strings.ReplaceAll(frame, "\n", eraseLineEnd+"\r\n") + eraseBelow + "\r"
	if up := strings.Count(frame, "\n"); up > 0 {
		text += fmt.Sprintf("\x1b[%dA", up)
	}
	fmt.Fprint(m.w, text)
}
