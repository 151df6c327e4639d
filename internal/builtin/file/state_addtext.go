package file

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	snippets := Snippets{Template: fetch.Template{Engine: "jinja"}}
	state.Register("file.append", Append{Addition: Addition{Snippets: snippets}, IgnoreWhitespace: true}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.prepend", Prepend{Addition: Addition{Snippets: snippets}}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.blockreplace", BlockReplace{Block: textedit.NewBlock(), Snippets: snippets, Backup: ".bak", ShowChanges: true}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Snippets is the arguments that bring text for an edit from files.
type Snippets struct {
	Source       fetch.List `arg:"source,keyword"`        // A file that holds the text.
	SourceHash   string     `arg:"source_hash,keyword"`   // Its hash.
	SourceList   []string   `arg:"sources,keyword"`       // Several files that hold the text.
	SourceHashes []string   `arg:"source_hashes,keyword"` // Their hashes, in the same order.
	fetch.Template
}

// Sources implements [state.Sourcer].
func (s Snippets) Sources() []state.Source {
	sources := s.Source.Sources(s.Engine.Use(state.Read))
	for _, url := range s.SourceList {
		sources = append(sources, state.Source{URLs: []string{url}, Use: s.Engine.Use(state.Read)})
	}
	return sources
}

func (s Snippets) checkSources() error {
	if len(s.Source) > 0 && len(s.SourceList) > 0 {
		return errors.New("only one of source and sources may be given")
	}
	return nil
}

type snippetsKey struct{}

// fetch returns the texts of the sources, which the second look does not read again.
func (s Snippets) fetch(ctx context.Context, env *module.Env) ([]string, error) {
	texts, err := state.Once(ctx, snippetsKey{}, func() ([]string, error) { return s.read(ctx, env) })
	return slices.Clone(texts), err
}

func (s Snippets) read(ctx context.Context, env *module.Env) ([]string, error) {
	var lists []fetch.List
	hashes := s.SourceHashes
	for _, url := range s.SourceList {
		lists = append(lists, fetch.List{{URL: url}})
	}
	if len(s.Source) > 0 {
		lists, hashes = []fetch.List{s.Source}, []string{s.SourceHash}
	}
	texts := make([]string, len(lists))
	for i, list := range lists {
		verify := fetch.Verify{SkipVerify: i >= len(hashes) || hashes[i] == ""}
		if !verify.SkipVerify {
			verify.SourceHash = hashes[i]
		}
		file, err := fetch.Find(ctx, env, list, verify, "")
		if err == nil {
			texts[i], err = s.Render(ctx, file, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Addition is the arguments that file.append and file.prepend share.
type Addition struct {
	Name     string     `arg:"name,required"` // The file's path; it is created if it is missing.
	Text     data.Value `arg:"text"`          // The text, or a list of texts that are each added unless present.
	MakeDirs bool       `arg:"makedirs"`      // Create missing parent directories.
	Snippets
	textedit.Encoding
}

// Precheck implements [state.Prechecker].
func (s Addition) Precheck() error {
	if s.Text == nil && len(s.Sources()) == 0 {
		return errors.New("one of text, source and sources is required")
	}
	return errors.Join(hostfs.CheckAbsolute(s.Name), s.checkSources())
}

func (s Addition) plan(ctx context.Context, env *module.Env, add func(text string, chunks []string) string) (*state.Plan, error) {
	chunks, err := s.fetch(ctx, env)
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	if len(chunks) == 0 {
		chunks = textedit.Chunks(s.Text)
	}
	return edit{
		name: s.Name, missing: create, makeDirs: s.MakeDirs, saving: hostfs.Saving{Encoding: s.Encoding},
		apply: func(text string) (string, error) { return add(text, chunks), nil },
	}.plan(ctx, env)
}

// hasLines looks for a chunk as it is given and as it would be added, with its line ends made uniform.
func hasLines(text, chunk string) bool {
	return textedit.HasLines(text, chunk) || textedit.HasLines(text, textedit.Terminated(chunk))
}

// Append adds text to the end of a file, unless it is somewhere in the file.
type Append struct {
	Addition
	IgnoreWhitespace bool `arg:"ignore_whitespace"` // Count text as present however it is spaced.
}

// Edits implements [state.Editor].
func (s Append) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Append) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, func(text string, chunks []string) string {
		absent := slices.DeleteFunc(chunks, func(chunk string) bool {
			if s.IgnoreWhitespace {
				return hasLines(text, chunk)
			}
			// Salt takes the text as a regular expression here, which it need not be.
			matches, _ := textedit.Search(chunk, textedit.Multiline, text)
			return matches || strings.Contains(text, chunk) || strings.Contains(text, textedit.Terminated(chunk))
		})
		if added := textedit.Terminated(absent...); added != "" {
			return textedit.Ended(text) + added
		}
		return text
	})
}

// Prepend adds text to the start of a file, unless it is somewhere in the file.
type Prepend struct {
	Addition
	Header bool `arg:"header"` // Count the text as present only if the file starts with all of it.
}

// Edits implements [state.Editor].
func (s Prepend) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s Prepend) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, func(text string, chunks []string) string {
		added := textedit.Terminated(slices.DeleteFunc(chunks, func(chunk string) bool {
			return !s.Header && hasLines(text, chunk)
		})...)
		const longestLineEnd = len("\u2028")
		if head := text[:min(len(text), longestLineEnd*(len(added)+1))]; s.Header && strings.HasPrefix(textedit.Terminated(head), added) {
			return text
		}
		return added + text
	})
}

// BlockReplace sets the text between two marker lines of a file.
type BlockReplace struct {
	Name string `arg:"name,required"` // The file's path.
	textedit.Block
	Snippets
	Backup      hostfs.Suffix `arg:"backup"`       // The suffix of a copy of the old file, or false for none.
	ShowChanges bool          `arg:"show_changes"` // Report the diff.
}

// Precheck implements [state.Prechecker].
func (s BlockReplace) Precheck() error {
	return errors.Join(hostfs.CheckAbsolute(s.Name), s.Check(), s.checkSources())
}

// Edits implements [state.Editor].
func (s BlockReplace) Edits(*module.Env) []string { return []string{s.Name} }

// Plan implements [state.State].
func (s BlockReplace) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	for _, line := range accumulatorsOf(env).lines(s.Name, state.RunningIn(ctx).Chunk.Low.Text("__id__")) {
		if s.Content != "" {
			s.Content += "\n"
		}
		s.Content += line
	}
	texts, err := s.fetch(ctx, env)
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	s.Content += strings.Join(texts, "")
	saving := hostfs.Saving{Backup: hostfs.Backup{Suffix: s.Backup}, Replace: true}
	return edit{name: s.Name, saving: saving, hideDiff: !s.ShowChanges, apply: s.Apply}.plan(ctx, env)
}
