package pkgrepo

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// section is a section of a .repo file, being edited. What is not edited keeps its text.
type section struct {
	ID, Path string
	Exists   bool

	above, below string
	heading      string
	lines        []string // a setting with the lines that continue it, or any other line
	before       string
}

// readRepos returns every repository in a folder.
func readRepos(dir string) ([]*section, error) {
	paths, _ := filepath.Glob(dir + "/*.repo")
	var repos []*section
	for _, path := range paths {
		text, err := hostfs.ReadIfAny(path)
		if err != nil {
			return nil, err
		}
		var repo *section
		offset := 0
		for line := range strings.Lines(text) {
			start := offset
			offset += len(line)
			id, _, closed := strings.Cut(line[1:], "]")
			switch {
			case line[0] == '[' && closed:
				repo = &section{ID: id, Path: path, Exists: true, above: text[:start], heading: line, before: text}
				repos = append(repos, repo)
			case repo == nil:
				continue
			case len(repo.lines) > 0 && strings.TrimSpace(line) != "" && (line[0] == ' ' || line[0] == '\t'):
				repo.lines[len(repo.lines)-1] += line
			default:
				repo.lines = append(repo.lines, line)
			}
			repo.below = text[offset:]
		}
	}
	return repos, nil
}

// findRepo returns a repository, or an empty one in a file of its own name.
func findRepo(dir, id string) (*section, error) {
	repos, err := readRepos(dir)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(repos, func(r *section) bool { return r.ID == id }); at >= 0 {
		return repos[at], nil
	}
	path := filepath.Join(dir, id+".repo")
	text, err := hostfs.ReadIfAny(path)
	return &section{ID: id, Path: path, above: text, heading: "[" + id + "]\n", lines: []string{"\n"}, before: text}, err
}

func setting(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, "=")
	lines := strings.Split(strings.TrimSpace(value), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.TrimSpace(key), strings.Join(lines, "\n"), ok && line[0] != '#' && line[0] != ';'
}

// Describe returns the repository's settings and file.
func (r *section) Describe() *data.Map {
	settings := new(data.Map)
	for _, line := range r.lines {
		if key, value, ok := setting(line); ok {
			settings.Set(key, value)
		}
	}
	settings.Set("file", r.Path)
	return settings
}

// Set changes a setting. An empty value removes it.
func (r *section) Set(key, value string) {
	written, end := key+"="+strings.ReplaceAll(strings.TrimSpace(value), "\n", "\n ")+"\n", 0
	_, value, _ = setting(written)
	for i, line := range r.lines {
		switch name, old, ok := setting(line); {
		case !ok:
		case name != key:
			end = i + 1
		case value == "":
			r.lines = slices.Delete(r.lines, i, i+1)
			return
		case old != value:
			r.lines[i] = written
			return
		default:
			return
		}
	}
	if value != "" {
		r.lines = slices.Insert(r.lines, end, written)
	}
}

// SetComments replaces the section's comments, which go after its settings.
func (r *section) SetComments(comments []string) {
	isComment := func(line string) bool { return strings.HasPrefix(line, "#") }
	var lines []string
	for line := range strings.Lines(strings.Join(comments, "\n")) {
		lines = append(lines, "# "+strings.TrimSpace(strings.TrimLeft(line, "#"))+"\n")
	}
	if slices.Equal(lines, slices.DeleteFunc(slices.Clone(r.lines), func(line string) bool { return !isComment(line) })) {
		return
	}
	r.lines = slices.DeleteFunc(r.lines, func(line string) bool { return isComment(line) || strings.TrimSpace(line) == "" })
	r.lines = slices.Concat(r.lines, lines, []string{"\n"})
}

// Edit returns the file with the repository as it is now.
func (r *section) Edit() fileEdit {
	var text string
	for _, piece := range slices.Concat([]string{r.above, r.heading}, r.lines, []string{r.below}) {
		if text != "" && piece != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += piece
	}
	return fileEdit{r.Path, r.before, text}
}

// Removal returns the file without the repository, and empty if it has no other.
func (r *section) Removal() fileEdit {
	rest := r.above + r.below
	if !strings.Contains("\n"+rest, "\n[") {
		rest = ""
	}
	return fileEdit{r.Path, r.before, rest}
}
