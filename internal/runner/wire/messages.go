// Package wire is the protocol between the controller and a runner: messages,
// their bounded binary encoding, and a two-way channel of concurrent requests
// over any pair of streams.
package wire

import (
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
)

// Version is the protocol's version. Both ends must have the same.
//
//	1: the first
const Version = 1

// Marker is the line that a runner prints before its first frame. What comes before it is the login's noise.
const Marker = "xssh-runner-speaks\n"

// Sizes that both ends rely on.
const (
	// MaxRequests is how many requests a host may have under way, open streams included.
	MaxRequests = 16
	// MaxInline is the largest file that travels inside a message. Others are streamed.
	MaxInline = 256 << 10
	// MaxFetch and MaxFetchBytes bound the files of one Fetch.
	MaxFetch      = 512
	MaxFetchBytes = 1 << 20
	// Window is how much of a stream may be sent and not yet consumed.
	Window = 8 << 20
)

// Message is one of the pointer types in kinds.
type Message interface{ code(*coder) }

// A message's place in this list is its number on the wire.
var kinds = [...]Message{
	(*Hello)(nil), (*Heartbeat)(nil), (*Log)(nil), (*Setup)(nil), (*Stop)(nil), (*Credit)(nil),
	(*Call)(nil), (*Grain)(nil), (*Apply)(nil), (*Fetch)(nil), (*List)(nil), (*Open)(nil),
	(*Event)(nil), (*Data)(nil), (*Manifest)(nil), (*Done)(nil), (*Pillar)(nil), (*Borrow)(nil),
	(*Put)(nil), (*Get)(nil), (*Output)(nil), (*Login)(nil), (*Renew)(nil), (*Calls)(nil), (*Answer)(nil),
}

// Hello is the runner's first message.
type Hello struct {
	Version int
	Fault   string // why the runner cannot work, if it cannot
	Grains  *data.Map
	Lazy    []string // grains that are null here, and fetched by Grain
	Boot    Boot
}

func (m *Hello) code(c *coder) {
	if number(c, &m.Version); c.decoding && m.Version != Version {
		c.in = "" // the rest has an unknown layout
		return
	}
	c.text(&m.Fault)
	c.dict(&m.Grains)
	c.texts(&m.Lazy)
	c.text(&m.Boot.ID)
	number(c, &m.Boot.Age)
}

// Boot tells one start of a host from the next. A part that the host does not know is zero.
type Boot struct {
	ID  string
	Age time.Duration
}

// Renew has a runner forget its job and greet again, which is far cheaper than starting another.
type Renew struct{}

func (*Renew) code(*coder) {}

// Heartbeat tells a long state from a stalled connection.
type Heartbeat struct{}

func (*Heartbeat) code(*coder) {}

// Log is one of the runner's log records.
type Log struct {
	Level slog.Level
	Text  string
}

func (m *Log) code(c *coder) {
	number(c, &m.Level)
	c.text(&m.Text)
}

// Setup replaces the runner's environment. It has no answer. Target.Grains holds only the grains to lay over
// the host's own. Opts goes to the host whole, so it must hold none of the controller's secrets.
type Setup struct {
	Target   data.Target
	Pillar   *data.Map
	Opts     *data.Map
	Test     bool
	Envs     []string
	LogLevel slog.Level
}

func (m *Setup) code(c *coder) {
	c.text(&m.Target.ID)
	c.texts(&m.Target.Groups)
	c.dict(&m.Target.Grains)
	c.text(&m.Target.Saltenv)
	c.text(&m.Target.Pillarenv)
	c.dict(&m.Pillar)
	c.dict(&m.Opts)
	c.flag(&m.Test)
	c.texts(&m.Envs)
	number(c, &m.LogLevel)
}

// Stop asks that the request with the same id ends: after the step under way, or with Now in its midst.
type Stop struct{ Now bool }

func (m *Stop) code(c *coder) { c.flag(&m.Now) }

// Credit says how much more of the stream with the same id has been consumed.
type Credit struct{ Bytes int }

func (m *Credit) code(c *coder) { number(c, &m.Bytes) }

// Call runs an execution function at the other end.
type Call struct {
	Function string
	Args     arg.List
	Stream   bool // what its command prints is sent as Output
}

func (m *Call) code(c *coder) {
	c.text(&m.Function)
	each(c, &m.Args.Positional, c.value)
	c.optionalMap(&m.Args.Keywords)
	c.flag(&m.Stream)
}

// Grain asks for a lazy grain.
type Grain struct{ Name string }

func (m *Grain) code(c *coder) { c.text(&m.Name) }

// Pillar asks the controller to compile this host's pillar again, for the grains as they are now.
// The answer is a map of the "pillar" and its "secrets".
type Pillar struct{ Grains *data.Map }

func (m *Pillar) code(c *coder) { c.dict(&m.Grains) }

// Borrow asks about the Salt that salt_python names: see [plugin.Question].
type Borrow struct{ Question, Subject string }

func (m *Borrow) code(c *coder) {
	c.text(&m.Question)
	c.text(&m.Subject)
}

// Apply runs states. Events come before its Done.
type Apply struct {
	Chunks []state.Chunk
	OnlyID string
	Locking
	Holder   string // who is running, for others who find the host locked
	Scope    string // runs of different scopes do not exclude each other
	Manifest Manifest
	Secrets  []string // see Bundle
	Origin   Origin
	Undo     Undo
	Pin      bool      // see Bundle
	Plan     *data.Map // see Bundle
}

func (m *Apply) code(c *coder) {
	each(c, &m.Chunks, func(chunk *state.Chunk) {
		c.dict(&chunk.Low)
		c.text(&chunk.Pos.File)
		number(c, &chunk.Pos.Line)
		c.text(&chunk.IDPos.File)
		number(c, &chunk.IDPos.Line)
	})
	c.text(&m.OnlyID)
	c.flag(&m.Queue)
	c.flag(&m.NoLock)
	c.text(&m.Holder)
	c.text(&m.Scope)
	c.texts(&m.Secrets)
	c.flag(&m.Pin)
	c.optionalMap(&m.Plan)
	m.Origin.code(c)
	m.Undo.code(c)
	m.Manifest.code(c)
}

// Fetch asks about files, and for the contents of small ones. A Manifest comes before its Done.
// Only the first file is needed: the others are a guess, and may be left out.
type Fetch struct{ Refs []fileserver.Ref }

func (m *Fetch) code(c *coder) { each(c, &m.Refs, c.ref) }

// List asks what is below a folder. A Manifest comes before its Done.
type List struct{ Folder fileserver.Ref }

func (m *List) code(c *coder) { c.ref(&m.Folder) }

// Open streams a file. Data comes before its Done.
type Open struct{ Ref fileserver.Ref }

func (m *Open) code(c *coder) { c.ref(&m.Ref) }

func (c *coder) ref(ref *fileserver.Ref) {
	c.text(&ref.Saltenv)
	c.text(&ref.Path)
}

// Event is a state starting or, with Return set, finished.
type Event struct {
	Tag    string
	Return *data.Map
}

func (m *Event) code(c *coder) {
	c.text(&m.Tag)
	c.optionalMap(&m.Return)
}

// Data is a piece of a stream.
type Data struct{ Bytes string }

func (m *Data) code(c *coder) { c.text(&m.Bytes) }

// Manifest is what the controller tells a host about its file server.
type Manifest struct {
	Files    []File
	Listings []Listing
}

// File is an entry of the manifest.
type File struct {
	Ref     fileserver.Ref
	Missing bool
	Info    fileserver.Info // its Origin is never sent
	Inline  bool            // Content is there
	Content string
}

// Canonical returns the spelling under which a file or folder is in a manifest.
func Canonical(ref fileserver.Ref) fileserver.Ref {
	if ref.Path = path.Clean(ref.Path); ref.Path == "." {
		ref.Path = ""
	}
	return ref
}

// Listing is all that is below a folder.
type Listing struct {
	Folder  fileserver.Ref
	Entries []fileserver.Entry
}

func (m *Manifest) code(c *coder) {
	each(c, &m.Files, func(f *File) {
		c.weigh(itemWeight)
		c.ref(&f.Ref)
		c.flag(&f.Missing)
		number(c, &f.Info.Size)
		number(c, &f.Info.Mode)
		c.text(&f.Info.SHA256)
		c.flag(&f.Inline)
		c.text(&f.Content)
	})
	each(c, &m.Listings, func(l *Listing) {
		c.ref(&l.Folder)
		each(c, &l.Entries, func(e *fileserver.Entry) {
			c.text(&e.Path)
			c.flag(&e.Dir)
			c.text(&e.Link)
		})
	})
}

// Done is the last answer to every request.
type Done struct {
	Value    data.Value
	Failed   bool // the function called module.MarkFailed
	Status   int  // see module.Console
	Faults   []string
	NotExist bool
}

func (m *Done) code(c *coder) {
	c.value(&m.Value)
	c.flag(&m.Failed)
	number(c, &m.Status)
	c.texts(&m.Faults)
	c.flag(&m.NotExist)
}

// Failure returns the Done that carries an error, which may be nil.
func Failure(err error) *Done {
	done := &Done{NotExist: errors.Is(err, fs.ErrNotExist)}
	for _, fault := range diag.Split(err) {
		done.Faults = append(done.Faults, fault.Error())
	}
	return done
}

// Err returns the faults joined, safe to print. They match [fs.ErrNotExist] if the original did.
func (m *Done) Err() error {
	errs := make([]error, len(m.Faults))
	for i, text := range m.Faults {
		errs[i] = &remoteError{printable.Text(text), m.NotExist}
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

type remoteError struct {
	text     string
	notExist bool
}

func (e *remoteError) Error() string        { return e.text }
func (e *remoteError) Is(target error) bool { return e.notExist && target == fs.ErrNotExist }
