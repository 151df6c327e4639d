// Package tail keeps the last words of a process, for an error message.
package tail

import "sync"

const kept = 8 << 10

// Buffer keeps the end of what is written to it. It is safe for concurrent use.
type Buffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p...)
	b.text = b.text[max(0, len(b.text)-kept):]
	return len(p), nil
}

// Last returns up to that many bytes from the end.
func (b *Buffer) Last(n int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text[max(0, len(b.text)-n):])
}

// Take returns all that is kept, and forgets it.
func (b *Buffer) Take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := string(b.text)
	b.text = nil
	return text
}
