// Package asked keeps what each host's templates asked for in its last run, so that the next can ask for it all at once.
// It keeps no answers, and a record that is missing or wrong costs only time.
//
// A host's file is JSON: "version"; "questions", a list of groups of [function, arguments, keywords];
// "files", a list of [saltenv, path]; and "files_for", a hash of the SLS names whose states read those.
package asked

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller/hostfile"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

const formatVersion = 1

// Record is what one host was asked, and asked for.
type Record struct {
	// Questions is in groups, each asked with no change to the host in between.
	Questions [][]module.Request
	Files     []fileserver.Ref
	FilesFor  string

	file hostfile.File
}

// Load returns an empty record for a file that is missing or damaged. Only one of a later version is an error.
func Load(dir, id string) (Record, error) {
	stored := hostfile.Read(dir, id, formatVersion)
	fields, _ := stored.Fields()
	if version, _ := fields.Get("version").(int64); version > formatVersion {
		return Record{}, diag.NewerFormat(stored.Path, "cache", int(version), formatVersion)
	}
	record := Record{FilesFor: fields.Text("files_for"), file: stored}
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
func (record Record) Save() error {
	if !record.file.Exists() && record.Questions == nil && record.Files == nil {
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
	text, err := record.file.Encode(data.NewMap("questions", groups, "files", files, "files_for", record.FilesFor))
	if err != nil {
		return err
	}
	return record.file.Write(text)
}
