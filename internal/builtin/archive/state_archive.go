// Package archive is the archive.extracted state, and the functions that make, list and unpack archives.
package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/unpack"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("archive.extracted", Extracted{ExtractPerms: true, EnforceToplevel: true}, state.Undoable)
}

// Extracted unpacks a tar or zip archive, if any of its members is missing or an earlier extraction did not finish.
// A link that the administrator has made in place of a directory is followed; one that came from an archive never leads out.
type Extracted struct {
	Name   string     `arg:"name,required"`   // The directory to extract into.
	Source fetch.List `arg:"source,required"` // The archive; of a list, the first that exists.
	fetch.Verify
	SourceHashUpdate    bool           `arg:"source_hash_update"`     // Extract again when source_hash changes and source does not.
	SkipFilesListVerify bool           `arg:"skip_files_list_verify"` // Look for no missing members while source_hash is the one last extracted.
	Options             string         `arg:"options"`                // Options of tar or unzip, such as --strip-components=1, --transform, or --wildcards and the members to take.
	Force               bool           `arg:"force"`                  // Delete a file, directory or link that should be of another kind.
	Overwrite           bool           `arg:"overwrite"`              // Extract on every run.
	Clean               bool           `arg:"clean"`                  // Delete the archive's top-level paths before extracting.
	CleanParent         bool           `arg:"clean_parent"`           // Delete the whole directory before extracting.
	User                hostfs.Account `arg:"user"`                   // The user to own what is extracted.
	Group               hostfs.Account `arg:"group"`                  // The group to own what is extracted.
	IfMissing           string         `arg:"if_missing"`             // Do nothing if this path exists.
	TrimOutput          data.Value     `arg:"trim_output"`            // Report only this many names, or 100 if true.
	ExtractPerms        bool           `arg:"extract_perms"`          // Use the modes that a zip archive holds.
	EnforceToplevel     bool           `arg:"enforce_toplevel"`       // Refuse an archive that is not all in one directory.
	EnforceOwnershipOn  string         `arg:"enforce_ownership_on"`   // The path to give to user and group, instead of the archive's top-level paths.
	ArchiveFormat       string         `arg:"archive_format"`         // Either tar or zip; told from the source's name unless given.

	_ struct{} `unsupported:"password excludes" inert:"keep keep_source list_options use_cmd_unzip" unknown:"warn"`
}

// Sources implements [state.Sourcer].
func (s Extracted) Sources() []state.Source { return s.Source.Sources(state.Compared) }

// Edits implements [state.Editor].
func (s Extracted) Edits(*module.Env) []string { return []string{hostfs.Expand(s.Name)} }

// Validate implements [state.Validator].
func (s Extracted) Validate() error {
	for _, url := range s.Source.URLs() {
		if format := s.format(url); format == "rar" {
			return diag.Unsupportedf("xssh does not support rar archives")
		} else if _, err := unpack.ParseOptions(s.Options, format); err != nil && format != "" {
			return err
		}
	}
	return nil
}

func (s Extracted) format(url string) unpack.Format {
	if s.ArchiveFormat == "" && strings.HasSuffix(url, ".rar") {
		return "rar"
	}
	if s.ArchiveFormat == "" {
		return unpack.GuessFormat(fetch.BaseName(url))
	}
	return unpack.Format(strings.ToLower(s.ArchiveFormat))
}

// Precheck implements [state.Prechecker].
func (s Extracted) Precheck() error {
	switch {
	case s.IfMissing != "" && !filepath.IsAbs(s.IfMissing):
		return errors.New("if_missing must be an absolute path")
	case s.Clean && s.CleanParent:
		return errors.New("only one of clean and clean_parent may be set")
	case s.SkipFilesListVerify && s.SkipVerify:
		return errors.New("only one of skip_files_list_verify and skip_verify may be set")
	}
	return hostfs.CheckAbsolute(s.Name)
}

// Plan implements [state.State].
func (s Extracted) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	top, err := hostfs.Absolute(s.Name)
	switch {
	case err != nil:
		return nil, err
	case hostfs.IsFile(top):
		return nil, fmt.Errorf("%s exists and is not a directory", top)
	case s.EnforceOwnershipOn != "" && !hostfs.Within(filepath.Clean(s.EnforceOwnershipOn), top):
		return nil, fmt.Errorf("enforce_ownership_on must be within %s", top)
	}
	begun, err := loadUnfinished(env, top)
	if err != nil {
		return nil, err
	}
	// Half an archive may well hold the path that if_missing names.
	_, err = os.Stat(s.IfMissing)
	guarded := err == nil
	if guarded && len(begun.files) == 0 {
		return state.Unchanged("%s exists", s.IfMissing), nil
	}
	owner, err := hostfs.Resolve(s.User, s.Group, env.Test)
	if err != nil {
		return nil, err
	}
	a, err := state.Once(ctx, sourceKey{}, func() (*archive, error) { return s.find(ctx, env, top) })
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	last := a.lastExtracted()
	if s.SkipFilesListVerify && s.SourceHash != "" && last == a.identity && len(begun.files) == 0 {
		return state.Unchanged("The archive with this hash has been extracted"), nil
	}
	j := job{Extracted: s, archive: a, owner: owner, begun: begun, steps: new(state.Plan)}
	j.members, err = a.list(ctx)
	if err == nil && guarded && !begun.hasAny(j.members) {
		a.close()
		return state.Unchanged("%s exists", s.IfMissing), nil
	}
	needed := s.Overwrite || s.SourceHashUpdate && s.SourceHash != "" && last != "" && last != a.identity
	if err == nil {
		err = j.plan(needed)
	}
	// What is deleted, followed and given away must go by the archive that will be extracted.
	if err == nil && j.extracts && a.guessed && !env.Test {
		j.steps = new(state.Plan)
		if j.members, err = a.read(ctx); err == nil {
			err = j.plan(true)
		}
	}
	p := j.steps
	if err != nil || env.Test || p.Empty() {
		a.close()
	}
	if err != nil {
		return fetch.Postpone(ctx, env, fmt.Errorf("%s: %w", a.file, err))
	}
	if s.SourceHashUpdate && s.SourceHash == "" {
		p.Warnings = append(p.Warnings, "source_hash_update has no effect without source_hash")
	}
	if last == "" && p.Empty() && !env.Test {
		return p, a.noteExtracted(ctx)
	}
	return p, nil
}

// sourceKey is the key, for [state.Once], of a state's archive.
type sourceKey struct{}

// trimLimit returns how many of all the names trim_output lets through.
func trimLimit(trim data.Value, all int) int {
	limit := all
	if trim == true {
		limit = 100
	} else if data.Truth(trim) {
		_ = arg.Decode(&limit, trim) // anything but a number trims nothing
	}
	return min(max(1, limit), all)
}

func (s Extracted) names(members []unpack.Entry) []string {
	var names []string
	for _, member := range members[:trimLimit(s.TrimOutput, len(members))] {
		names = append(names, member.Name)
	}
	return names
}

// owned returns the paths, from the top, that go to the user and group with all that they hold.
func (s Extracted) owned(top string, members []unpack.Entry) []string {
	if s.EnforceOwnershipOn == "" {
		return tops(members, func(name string) string { return name })
	}
	name, _ := filepath.Rel(top, s.EnforceOwnershipOn)
	return []string{name}
}
