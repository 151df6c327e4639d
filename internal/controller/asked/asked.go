// Package asked keeps what each host's templates asked for in its last run, so that the next can ask for it all at once.
// It keeps no answers, and a record that is missing or wrong costs only time.
//
// A host's file is JSON: "version"; "questions", a list of groups of [function, arguments, keywords];
// "files", a list of [saltenv, path]; and "files_for", a hash of the SLS names whose states read those.
package asked

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

const formatVersion = 1

// Store is a folder with a file for each host that was asked something.
type Store struct{ Dir string }

// Record is what one host was asked, and asked for.
type Record struct {
	// Questions is in groups, each asked with no change to the host in between.
	Questions [][]module.Request
	Files     []fileserver.Ref
	FilesFor  string

	text string // as it was loaded
}

func (s Store) path(id string) string { return filepath.Join(s.Dir, url.PathEscape(id)+".json") }

// Load returns an empty record for a file that is missing or damaged. Only one of a later version is an error.
func (s Store) Load(id string) (Record, error) {
	text, _ := os.ReadFile(s.path(id))
	if len(text) == 0 {
		return Record{}, nil
	}
	document, _ := jsonio.Load("", string(text))
	fields, _ := document.(*data.Map)
	if version, _ := fields.Get("version").(int64); version > formatVersion {
		return Record{}, fmt.Errorf("%s is in format version %d, which needs a later xssh", s.path(id), version)
	}
	record := Record{FilesFor: fields.Text("files_for"), text: string(text)}
	for _, group := range itemsOf(fields.Get("questions")) {
		var requests []module.Request
		for _, question := range itemsOf(group) {
			if parts := itemsOf(question); len(parts) == 3 {
				keywords, _ := parts[2].(*data.Map)
				requests = append(requests, module.Request{Function: data.Str(parts[0]), Args: arg.List{Positional: itemsOf(parts[1]), Keywords: keywords}})
			}
		}
		record.Questions = append(record.Questions, requests)
	}
	for _, file := range itemsOf(fields.Get("files")) {
		if parts := itemsOf(file); len(parts) == 2 {
			record.Files = append(record.Files, fileserver.Ref{Saltenv: data.Str(parts[0]), Path: data.Str(parts[1])})
		}
	}
	return record, nil
}

func itemsOf(v data.Value) []data.Value {
	items, _ := data.Items(v)
	return items
}

// Save writes a record that came from Load, if it has changed since.
func (s Store) Save(id string, record Record) error {
	if record.text == "" && record.Questions == nil && record.Files == nil {
		return nil
	}
	var groups, files data.Tuple
	for _, requests := range record.Questions {
		var group data.Tuple
		for _, r := range requests {
			group = append(group, data.Tuple{r.Function, data.Tuple(r.Args.Positional), r.Args.Keywords.Copy()})
		}
		groups = append(groups, group)
	}
	for _, ref := range record.Files {
		files = append(files, data.Tuple{ref.Saltenv, ref.Path})
	}
	text, err := jsonio.Dump(data.NewMap("version", formatVersion, "questions", groups, "files", files, "files_for", record.FilesFor), jsonio.Style{})
	if text += "\n"; err != nil || text == record.text {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path(id), strings.NewReader(text), atomicfile.Private())
}
