package pkgmgr

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

const (
	dpkgStatus = "/var/lib/dpkg/status"
	// dpkgJournal has numbered files with what a running or interrupted dpkg has yet to write to its status file.
	dpkgJournal = "/var/lib/dpkg/updates"
)

// dpkgEntry is a paragraph of dpkg's status file.
type dpkgEntry struct{ name, selection, status, version, provides string }

// entries reads dpkg's database itself, which is many times quicker than dpkg-query.
func (m apt) entries() ([]dpkgEntry, error) {
	// The journal comes first, since dpkg empties it into the status file.
	journal, err := m.journal()
	if err != nil {
		return nil, err
	}
	text, err := m.read(dpkgStatus)
	entries := m.parseStatus(text)
	for _, newer := range journal {
		entries = append(slices.DeleteFunc(entries, func(e dpkgEntry) bool { return e.name == newer.name }), newer)
	}
	return entries, err
}

func (m apt) journal() ([]dpkgEntry, error) {
	names, err := m.read(dpkgJournal)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []dpkgEntry
	for name := range strings.FieldsSeq(names) {
		if strings.TrimFunc(name, isDigit) != "" {
			continue
		}
		text, err := m.read(dpkgJournal + "/" + name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		entries = append(entries, m.parseStatus(text)...)
	}
	return entries, nil
}

func (m apt) parseStatus(text string) []dpkgEntry {
	var entries []dpkgEntry
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var e dpkgEntry
		var arch string
		for line := range strings.SplitSeq(paragraph, "\n") {
			if line == "" || line[0] == ' ' {
				continue
			}
			switch key, value, _ := strings.Cut(line, ": "); key {
			case "Package":
				e.name = value
			case "Status":
				e.selection, _, _ = strings.Cut(value, " ")
				e.status = value[strings.LastIndexByte(value, ' ')+1:]
			case "Architecture":
				arch = value
			case "Version":
				e.version = value
			case "Provides":
				e.provides = value
			}
		}
		if arch != m.Arch && arch != "all" && arch != "" {
			e.name += ":" + arch
		}
		if e.name != "" {
			entries = append(entries, e)
		}
	}
	return entries
}
