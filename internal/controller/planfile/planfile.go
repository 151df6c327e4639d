// Package planfile is a saved plan: what it pins of each host, how that is compared with a later run, and its file.
//
// The file is JSON. In the clear it has only an outline, made of host ids and the tree's own text. All that the pillar
// can have shaped, digests included, is encrypted with a [Key] that stays on the controller, so that whoever gets
// the file cannot test a guess at a secret against it.
package planfile

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/match"
)

const (
	formatName    = "xssh-plan"
	formatVersion = 1
	largestFile   = 256 << 20
)

// Plan is a dry run that can be made real.
type Plan struct {
	Target   match.Target
	Function string
	Args     []string // as typed
	NoParse  []string // the keywords whose values stay text
	Local    bool
	Hosts    map[string]*Host
}

// Host is one host's part of a plan.
type Host struct {
	// Errors is why nothing could be planned for it.
	Errors []string
	// Results is the JSON of the states that would change or fail, as the dry run showed them.
	Results string
	Outline []Entry `json:"-"`
	// AdHoc hosts were named by their address, and are in no roster.
	AdHoc bool
	Pins
}

// Entry is what the outline says of a state that would change or fail.
type Entry struct {
	ID       string `json:"id,omitempty"` // left out unless it stands in its SLS file as it is
	Function string `json:"function"`
	Source   string `json:"source,omitempty"`
	Fails    bool   `json:"fails,omitempty"`
}

// Outline is the part of a plan that can be read without its key.
type Outline struct {
	Format   string    `json:"format"`
	Version  int       `json:"version"`
	Created  time.Time `json:"created"`
	Function string    `json:"function"`
	Local    bool      `json:"local,omitempty"`
	KeyID    string    `json:"key_id"`
	KeyFile  string    `json:"key_file,omitempty"`
	// Hosts has the hosts that were planned, and Unplanned the targets that could not be.
	Hosts     map[string][]Entry `json:"hosts"`
	Unplanned []string           `json:"unplanned,omitempty"`
}

// File is a plan as it is stored.
type File struct {
	Outline
	Sealed []byte `json:"sealed"`
	// Checksum tells damage from a wrong key, and needs none.
	Checksum string `json:"checksum"`

	path string
}

// signed returns the outline in one spelling, whatever has been done to the file's layout.
func (o Outline) signed() []byte {
	text, _ := json.Marshal(o) // plain fields cannot fail
	return text
}

func (f *File) checksum() string {
	return fmt.Sprintf("%x", sha256.Sum256(append(f.signed(), f.Sealed...)))
}

// Write replaces the file at path with a plan that only its owner can read.
func Write(path string, plan *Plan, key *Key) error {
	f := File{Outline: Outline{
		Format: formatName, Version: formatVersion, Created: time.Now().UTC().Truncate(time.Second), Function: plan.Function, Local: plan.Local,
		KeyID: key.id, KeyFile: key.file, Hosts: map[string][]Entry{},
	}}
	for _, id := range plan.IDs() {
		if host := plan.Hosts[id]; host.Errors != nil {
			f.Unplanned = append(f.Unplanned, id)
		} else {
			f.Hosts[id] = append([]Entry{}, host.Outline...)
		}
	}
	// What is signed must be what a reader decodes, and JSON changes bytes that are not UTF-8.
	signed := f.signed()
	f.Outline = Outline{}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.Unmarshal(signed, &f.Outline), json.NewEncoder(zipper).Encode(plan), zipper.Close()); err != nil {
		return err
	}
	f.Sealed = key.cipher.Seal(nil, nil, packed.Bytes(), f.signed())
	f.Checksum = f.checksum()
	text, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	if len(text) >= largestFile {
		return fmt.Errorf("it would be larger than %d MiB; plan fewer hosts at once, as with --shard", largestFile>>20)
	}
	return atomicfile.Write(path, bytes.NewReader(append(text, '\n')), atomicfile.Private())
}

// Read refuses a file that is no plan, is damaged, or is of a newer version.
func Read(path string) (*File, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	// A newer version's other fields may be of other types.
	var head struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal([]byte(text), &head); {
	case errors.As(err, new(*json.UnmarshalTypeError)):
		return nil, fmt.Errorf("%s is damaged, or is not a plan of xssh as it was saved; make one with --save-plan", path)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or is not a plan of xssh: %w", path, err)
	case head.Version > formatVersion:
		return nil, diag.NewerFormat(path, "plan", head.Version, formatVersion)
	case head.Format != formatName:
		return nil, fmt.Errorf("%s is not a plan of xssh; make one with --save-plan", path)
	}
	f := &File{path: path}
	if err := json.Unmarshal([]byte(text), f); err != nil || f.Checksum != f.checksum() {
		return nil, fmt.Errorf("%s is damaged: it is not as it was saved; make a new plan", path)
	}
	return f, nil
}

// readText also takes a pipe, whose size is not known beforehand.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(content) > largestFile {
		return "", fmt.Errorf("%s is not a plan that xssh can read: it is larger than %d MiB", path, largestFile>>20)
	}
	return textenc.Decode(string(content)), err
}

// ErrOtherKey is for a plan whose key this controller lacks.
var ErrOtherKey = errors.New("was saved with a key that this controller does not have")

// Open decrypts the plan. The key may be nil.
func (f *File) Open(key *Key) (*Plan, error) {
	if key == nil || key.id != f.KeyID {
		if f.KeyFile == "" {
			return nil, fmt.Errorf("%s %w: set %s as it was then", f.path, ErrOtherKey, KeyVariable)
		}
		return nil, fmt.Errorf("%s %w: use the same config, or set %s to the text of %s", f.path, ErrOtherKey, KeyVariable, f.KeyFile)
	}
	packed, err := key.cipher.Open(nil, nil, f.Sealed, f.signed())
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: it was altered after it was saved; make a new plan", f.path)
	}
	plan := new(Plan)
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(unzipper).Decode(plan)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.path, err)
	}
	return plan, nil
}
