package wire

import "encoding/binary"

// Put copies to the host the tar stream that Open gives, whatever file it names.
type Put struct {
	Path string
	Name string // what the copy is called if it goes inside Path
	File bool   // it is a file, and so goes inside a Path that is a folder
}

func (m *Put) code(c *coder) {
	c.text(&m.Path)
	c.text(&m.Name)
	c.flag(&m.File)
}

// Get asks for a file or folder, as a tar stream. Output comes before its Done.
type Get struct{ Path string }

func (m *Get) code(c *coder) { c.text(&m.Path) }

// Output is a piece of what a Get, or a Call with Stream, produces. Unlike Data it is
// not queued: a controller that is slow to take it holds the host back.
type Output struct {
	Bytes  string
	Stderr bool
}

func (m *Output) code(c *coder) {
	c.text(&m.Bytes)
	c.flag(&m.Stderr)
}

// Weight is about what the piece has counted against the limit on all messages.
func (m *Output) Weight() int64 { return int64(frameWeight + binary.MaxVarintLen32 + len(m.Bytes)) }
