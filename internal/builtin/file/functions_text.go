package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	editing, comment := Editing{Backup: ".bak", ShowChanges: true}, commentArgs{Comment: textedit.Comment{Char: "#"}, Backup: ".bak"}
	block := textedit.NewBlock()
	block.AppendNewline = arg.Some(false)
	module.Register("file.read", module.ReadsHost, readArgs{}, read)
	module.Register("file.search", module.ReadsHost, searchArgs{Flags: textedit.Multiline}, search)
	module.Register("file.contains", module.ReadsHost, containsArgs{}, contains)
	module.Register("file.contains_regex", module.ReadsHost, containsRegexArgs{}, containsRegex)
	module.Register("file.grep", module.ReadsHost, grepArgs{}, grep)
	module.Register("file.write", module.ChangesHost, linesArgs{}, write)
	module.Register("file.append", module.ChangesHost, linesArgs{}, appendLines)
	module.Register("file.prepend", module.ChangesHost, linesArgs{}, prependLines)
	module.Register("file.replace", module.ChangesHost, replaceArgs{Replace: textedit.Replace{Flags: textedit.Multiline}, Editing: editing, PreserveInode: true}, replace)
	module.Register("file.blockreplace", module.ChangesHost, blockArgs{Block: block, Editing: editing}, blockReplace)
	module.Register("file.line", module.ChangesHost, lineArgs{Line: textedit.Line{Indent: true}, ShowChanges: true}, line)
	module.Register("file.comment", module.ChangesHost, comment, commentLines)
	module.Register("file.uncomment", module.ChangesHost, comment, uncommentLines)
}

type readArgs struct {
	Path   string `arg:"path,required"` // The file's path.
	Binary bool   `arg:"binary"`        // Return bytes instead of text.
}

// read returns the content of a file.
func read(_ context.Context, _ *module.Env, a readArgs) (data.Value, error) {
	content, err := os.ReadFile(a.Path)
	if intended, halfWritten := atomicfile.Intended(a.Path); halfWritten {
		content = []byte(intended)
	}
	switch {
	case a.Binary:
		return data.Bytes(content), err
	case !utf8.Valid(content):
		return nil, fmt.Errorf("%s is not UTF-8: pass binary=True", a.Path)
	}
	return string(content), err
}

type searchArgs struct {
	Path            string         `arg:"path,required"`     // The file's path.
	Pattern         string         `arg:"pattern,required"`  // The regular expression.
	Flags           textedit.Flags `arg:"flags"`             // Its flags, by name or number; MULTILINE unless given.
	Bufsize         data.Value     `arg:"bufsize"`           // Has no effect: the whole file is searched.
	IgnoreIfMissing bool           `arg:"ignore_if_missing"` // Return false if there is no file.
	Multiline       bool           `arg:"multiline"`         // Add MULTILINE to the flags.
}

// search reports whether a regular expression matches anywhere in a file.
//
//manual:idle bufsize
func search(_ context.Context, _ *module.Env, a searchArgs) (bool, error) {
	text, err := hostfs.ReadText(hostfs.Expand(a.Path))
	if err != nil {
		return false, unlessMissing(err, a.IgnoreIfMissing)
	}
	if a.Multiline {
		a.Flags |= textedit.Multiline
	}
	return textedit.Search(a.Pattern, a.Flags, text)
}

func unlessMissing(err error, ignore bool) error {
	if ignore && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type containsArgs struct {
	Path string `arg:"path,required"` // The file's path.
	Text string `arg:"text,required"` // The text; space around it does not count.
}

// contains reports whether a file exists and holds a text.
func contains(_ context.Context, _ *module.Env, a containsArgs) (bool, error) {
	text, err := hostfs.ReadText(hostfs.Expand(a.Path))
	return err == nil && strings.Contains(text, strings.TrimSpace(a.Text)), unlessMissing(err, true)
}

type containsRegexArgs struct {
	Path  string `arg:"path,required"`  // The file's path.
	Regex string `arg:"regex,required"` // The regular expression.
	Lchar string `arg:"lchar"`          // Characters to strip from the start of each line first.
}

// containsRegex reports whether a file exists and has a line that matches a regular expression.
func containsRegex(_ context.Context, _ *module.Env, a containsRegexArgs) (bool, error) {
	pattern, err := pyre.Compile(a.Regex, 0)
	if err != nil {
		return false, err
	}
	text, err := hostfs.ReadText(hostfs.Expand(a.Path))
	for line := range strings.Lines(text) {
		if match, err := pattern.Search(strings.TrimLeft(line, a.Lchar)); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, unlessMissing(err, true)
}

type grepArgs struct {
	Path    string   `arg:"path,required"`    // The file's path, or a glob.
	Pattern string   `arg:"pattern,required"` // The pattern, in grep's syntax.
	Options []string `arg:"opts,rest"`        // Options for grep, one in each argument.
}

// grep runs grep on files, and returns its pid, retcode, stdout and stderr.
func grep(ctx context.Context, _ *module.Env, a grepArgs) (*data.Map, error) {
	paths, err := expandGlob(a.Path)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		paths = []string{hostfs.Expand(a.Path)}
	}
	result, err := shell.Command{Argv: slices.Concat([]string{"grep"}, a.Options, []string{"-e", a.Pattern, "--"}, paths)}.Run(ctx)
	if result.Code != 0 {
		module.MarkFailed(ctx)
	}
	trim := func(text string) string { return strings.TrimRight(text, " \t\r\n") }
	return data.NewMap("pid", result.Pid, "retcode", result.Code, "stdout", trim(result.Stdout), "stderr", trim(result.Stderr)), err
}

type linesArgs struct {
	Path  string       `arg:"path,required"` // The file's path.
	Lines []data.Value `arg:"lines,rest"`    // The lines.
	Args  []data.Value `arg:"args,keyword"`  // The lines as a list, for those that hold an equals sign.
}

// save writes what combine makes of the file's text and the lines.
func (a linesArgs) save(ctx context.Context, verb string, read func(string) (string, error), combine func(text, lines string) string) (string, error) {
	if a.Args != nil {
		a.Lines = a.Args
	}
	var lines strings.Builder
	for _, line := range a.Lines {
		lines.WriteString(data.Str(line) + "\n")
	}
	_, unlock := hostfs.Lock(ctx, a.Path)
	defer unlock()
	path := hostfs.Expand(a.Path)
	report := fmt.Sprintf("%s %d lines to \"%s\"", verb, len(a.Lines), path)
	if read == nil {
		return report, hostfs.WriteText(ctx, path, lines.String())
	}
	text, err := read(path)
	if err != nil {
		return "", err
	}
	return report, hostfs.Saving{}.Save(ctx, path, text, combine(text, lines.String()))
}

// write replaces the content of a file with lines.
func write(ctx context.Context, _ *module.Env, a linesArgs) (string, error) {
	return a.save(ctx, "Wrote", nil, nil)
}

// appendLines adds lines to the end of a file that exists.
func appendLines(ctx context.Context, _ *module.Env, a linesArgs) (string, error) {
	return a.save(ctx, "Wrote", hostfs.ReadText, func(text, lines string) string { return textedit.Ended(text) + lines })
}

// prependLines adds lines to the start of a file.
func prependLines(ctx context.Context, _ *module.Env, a linesArgs) (string, error) {
	readIfAny := func(path string) (string, error) {
		text, err := hostfs.ReadText(path)
		return text, unlessMissing(err, true)
	}
	return a.save(ctx, "Prepended", readIfAny, func(text, lines string) string { return lines + text })
}

// Editing is the arguments that the functions which edit a file share.
type Editing struct {
	Backup      hostfs.Suffix `arg:"backup"`               // The suffix of a copy of the old file, or false for none.
	DryRun      bool          `arg:"dry_run"`              // Change nothing.
	ShowChanges bool          `arg:"show_changes,keyword"` // Return the diff, instead of whether there is one.
}

func (e Editing) edit(ctx context.Context, path string, saving hostfs.Saving, apply func(string) (string, error)) (data.Value, error) {
	_, unlock := hostfs.Lock(ctx, path)
	defer unlock()
	path, saving.Backup.Suffix = hostfs.Expand(path), e.Backup
	before, err := hostfs.ReadEditable(path, saving.Encoding)
	if err != nil {
		return false, err
	}
	after, err := apply(before)
	if err == nil && !e.DryRun {
		err = atomicfile.Finish(path)
	}
	if err == nil && after != before && !e.DryRun {
		err = saving.Save(ctx, path, before, after)
	}
	if e.ShowChanges {
		return textdiff.Unified(before, after), err
	}
	return after != before, err
}

type replaceArgs struct {
	Path string `arg:"path,required"` // The file's path.
	textedit.Replace
	Editing
	SearchOnly      bool `arg:"search_only"`               // Only report whether the pattern matches.
	IgnoreIfMissing bool `arg:"ignore_if_missing,keyword"` // Return false if there is no file.
	PreserveInode   bool `arg:"preserve_inode,keyword"`    // Write in place, instead of making a new file.
	textedit.Encoding
}

// replace substitutes the matches of a regular expression in a file, and returns the diff.
//
//manual:idle bufsize
func replace(ctx context.Context, env *module.Env, a replaceArgs) (data.Value, error) {
	if a.SearchOnly {
		return search(ctx, env, searchArgs{Path: a.Path, Pattern: a.Pattern, Flags: a.Flags, IgnoreIfMissing: a.IgnoreIfMissing})
	}
	saving := hostfs.Saving{Encoding: a.Encoding, Backup: hostfs.Backup{Mine: true}, Replace: !a.PreserveInode}
	result, err := a.edit(ctx, a.Path, saving, func(text string) (string, error) { return a.Apply(text, a.Given()) })
	return result, unlessMissing(err, a.IgnoreIfMissing)
}

type blockArgs struct {
	Path string `arg:"path,required"` // The file's path.
	textedit.Block
	Editing
}

// blockReplace sets the text between two marker lines of a file, and returns the diff.
func blockReplace(ctx context.Context, _ *module.Env, a blockArgs) (data.Value, error) {
	return a.edit(ctx, a.Path, hostfs.Saving{Replace: true}, a.Apply)
}

type lineArgs struct {
	Path string `arg:"path,required"` // The file's path.
	textedit.Line
	ShowChanges bool `arg:"show_changes"` // Return the diff, instead of true.
	Backup      bool `arg:"backup"`       // Keep a dated copy of the old file beside it.
	Quiet       bool `arg:"quiet"`        // Return false if there is no file.
}

// line inserts, replaces or deletes one line of a file, and returns the diff, or false if nothing changed.
func line(ctx context.Context, env *module.Env, a lineArgs) (data.Value, error) {
	editing := Editing{DryRun: env.Test, ShowChanges: a.ShowChanges}
	if a.Backup {
		editing.Backup = hostfs.DatedSuffix()
	}
	result, err := editing.editOrFalse(ctx, a.Path, hostfs.Backup{Mine: true}, a.Apply)
	return result, unlessMissing(err, a.Quiet)
}

// editOrFalse is edit for the functions that return false instead of an empty diff.
func (e Editing) editOrFalse(ctx context.Context, path string, backup hostfs.Backup, apply func(string) (string, error)) (data.Value, error) {
	result, err := e.edit(ctx, path, hostfs.Saving{Backup: backup, Replace: true}, apply)
	if errors.Is(err, textedit.ErrNoMatch) || err == nil && !data.Truth(result) {
		return false, nil
	}
	return result, err
}

type commentArgs struct {
	Path string `arg:"path,required"` // The file's path.
	textedit.Comment
	Backup hostfs.Suffix `arg:"backup"` // The suffix of a copy of the old file, or false for none.
}

// commentLines comments out the lines that match a regular expression, and returns the diff, or false if there are none.
func commentLines(ctx context.Context, _ *module.Env, a commentArgs) (data.Value, error) {
	return Editing{Backup: a.Backup, ShowChanges: true}.editOrFalse(ctx, a.Path, hostfs.Backup{}, a.Add)
}

// uncommentLines uncomments the lines that match a regular expression, and returns the diff, or false if there are none.
func uncommentLines(ctx context.Context, _ *module.Env, a commentArgs) (data.Value, error) {
	return Editing{Backup: a.Backup, ShowChanges: true}.editOrFalse(ctx, a.Path, hostfs.Backup{}, a.Remove)
}
