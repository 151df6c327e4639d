package secret

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// longestLine is where a line that has not ended is broken.
	longestLine = 64 << 10
	// mostHeld bounds what waits for the rest of a secret.
	mostHeld = 1 << 20
	// lookBack is how much of what was shown is searched again, for the start of a secret that was too short to tell.
	lookBack = 256
)

// Lines is a writer that hands on the lines of a stream as they come, with the secrets hidden, however the
// stream is cut into writes. A line that ends in what may be the start of a folded secret waits for the next.
// It is safe for concurrent use.
type Lines struct {
	secrets *Set
	emit    func(line string)

	mu     sync.Mutex
	text   []byte // the end of what was shown, and then all that was not
	shown  int
	closed bool
}

// NewLines returns a writer that calls emit with each line, less its end. The caller closes it.
func NewLines(secrets *Set, emit func(line string)) *Lines {
	return &Lines{secrets: secrets, emit: emit}
}

func (l *Lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return len(p), nil
	}
	l.text = append(l.text, p...)
	if !slices.Contains(p, '\n') && len(l.text)-l.shown < longestLine {
		return len(p), nil
	}
	text := string(l.text)
	spans := l.secrets.find(text)
	end, startOf := strings.LastIndexByte(text, '\n')+1, func(at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }
	if len(text)-max(end, l.shown) >= longestLine {
		end, startOf = breakPoint(text), func(at int) int { return at }
	}
	open := append(l.secrets.begun(text), l.secrets.begun(text[:end])...)
	if len(text)-l.shown >= mostHeld {
		l.show(text, end, append(spans, open...))
		return len(p), nil
	}
	for i := range open {
		open[i].end = len(text) + 1
	}
	// What is shown must end within no secret.
	for whole := append(open, spans...); end > l.shown; {
		i := slices.IndexFunc(whole, func(s span) bool { return s.start < end && end < s.end })
		if i < 0 {
			l.show(text, end, spans)
			break
		}
		end = startOf(whole[i].start)
	}
	return len(p), nil
}

// breakPoint is near the end of a text: at a space if there is one, which keeps a URL whole, and else between characters.
func breakPoint(text string) int {
	const longestWord = 4096
	from := len(text) - longestWord
	if space := strings.LastIndexByte(text[from:len(text)-lookBack], ' '); space >= 0 {
		return from + space + 1
	}
	for i := range utf8.UTFMax {
		if utf8.RuneStart(text[from-i]) {
			return from - i
		}
	}
	return from
}

// Close hands on what is left. Later writes are dropped.
func (l *Lines) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := string(l.text)
	l.show(text, len(text), l.secrets.find(text))
	l.closed = true
}

func (l *Lines) show(text string, end int, spans []span) {
	var within []span
	for _, s := range spans {
		if start, stop := max(s.start, l.shown), min(s.end, end); start < stop {
			within = append(within, span{start - l.shown, stop - l.shown})
		}
	}
	for line := range strings.Lines(hideInURLs(masked(text[l.shown:end], within))) {
		l.emit(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	l.shown = min(end, lookBack)
	l.text = append(l.text[:0], text[end-l.shown:]...)
}

// begun returns the ends of a text that more text could make into a secret.
func (s *Set) begun(text string) []span {
	if s.Empty() {
		return nil
	}
	run := s.whole()
	run.mu.RLock()
	defer run.mu.RUnlock()
	return run.forms.begun(text)
}
