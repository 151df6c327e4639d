package saltlib

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
)

// maxFile bounds a file, and maxAnswer the files that are sent along with the one that was asked for.
const maxFile, maxAnswer = 4 << 20, 8 << 20

var patterns = sync.OnceValue(func() (p struct{ dotted, imports *regexp.Regexp }) {
	p.dotted = regexp.MustCompile(`^\w+(\.\w+){0,15}$`)
	p.imports = regexp.MustCompile(`^(?:import ([\w.]+)|from (\.*)([\w.]*) import ([\w, ]*))`)
	return p
})

// speedups is the libraries that work without their compiled parts. Others that have such parts are the host's to provide.
var speedups = strings.Fields(`salt yaml markupsafe msgpack tornado charset_normalizer simplejson immutables wrapt
	aiohttp multidict yarl frozenlist propcache tomli`)

// file is where a module lies. A package that is only a folder has no name.
type file struct {
	dir, name string
	isPackage bool
}

func topOf(dotted string) string {
	top, _, _ := strings.Cut(dotted, ".")
	return top
}

// statIn follows no link out of dir.
func statIn(dir, name string) fs.FileMode {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fs.ModeIrregular
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode()
}

// locate finds a module below the longest of the places that its name starts with.
func (s *survey) locate(dotted string) (found file, ok bool) {
	if !patterns().dotted.MatchString(dotted) {
		return found, false
	}
	steps := strings.Split(dotted, ".")
	for n := len(steps); n > 0; n-- {
		below := path.Join(steps[n:]...)
		for _, place := range s.Places[strings.Join(steps[:n], ".")] {
			switch initial := path.Join(below, "__init__.py"); {
			case strings.HasSuffix(place, ".py"):
				if dir, name := filepath.Split(place); below == "" && statIn(dir, name).IsRegular() {
					return file{dir, name, false}, true
				}
			case statIn(place, initial).IsRegular():
				return file{place, initial, true}, true
			case below != "" && statIn(place, below+".py").IsRegular():
				return file{place, below + ".py", false}, true
			case statIn(place, path.Join(".", below)).IsDir():
				found, ok = file{isPackage: true}, true
			}
		}
	}
	for name := range s.Places {
		if strings.HasPrefix(name, dotted+".") {
			return file{isPackage: true}, true
		}
	}
	return found, ok
}

func (f file) read() (string, error) {
	if f.name == "" {
		return "", nil
	}
	opened, err := os.OpenInRoot(f.dir, f.name)
	if err != nil {
		return "", fmt.Errorf("salt_python: cannot read %s: %w", f.name, errors.Unwrap(err))
	}
	defer opened.Close()
	text, err := io.ReadAll(io.LimitReader(opened, maxFile+1))
	if err == nil && len(text) > maxFile {
		return "", fmt.Errorf("salt_python: %s is larger than %d MB", f.name, maxFile>>20)
	}
	return string(text), err
}

// needsCompiled reports whether a library cannot do without compiled parts, which suit only the controller.
func (in *Installation) needsCompiled(s *survey, top string) bool {
	found, _ := memo.Get(&in.memo, [1]string{top}, func() (found bool, _ error) {
		if slices.Contains(speedups, top) {
			return false, nil
		}
		for _, place := range s.Places[top] {
			_ = filepath.WalkDir(place, func(name string, _ fs.DirEntry, _ error) error {
				if found = found || strings.HasSuffix(name, ".so"); found {
					return fs.SkipAll
				}
				return nil
			})
		}
		return found, nil
	})
	return found
}

// withImports answers [plugin.AskImport]. What a module is certain to import from its own library goes with it, to save round trips.
func (in *Installation) withImports(s *survey, wanted string, sent *sync.Map) (data.Value, error) {
	answer, top := data.NewMap(wanted, nil), topOf(wanted)
	if s.Places[top] != nil && in.needsCompiled(s, top) {
		return answer, nil
	}
	sent.Delete(wanted)
	for queue, size := []string{wanted}, 0; len(queue) > 0 && size < maxAnswer; queue = queue[1:] {
		name := queue[0]
		if _, already := sent.Load(name); already || topOf(name) != top {
			continue
		}
		f, ok := s.locate(name)
		if !ok {
			continue
		}
		text, err := f.read()
		if err != nil && name == wanted {
			return nil, err
		} else if err != nil {
			continue
		}
		sent.Store(name, true)
		size += len(text)
		answer.Set(name, data.NewMap("text", strings.ToValidUTF8(text, "\uFFFD"), "package", f.isPackage))
		queue = append(queue, importsOf(name, f.isPackage, text)...)
	}
	return answer, nil
}

func parentOf(dotted string) string { return dotted[:max(0, strings.LastIndex(dotted, "."))] }

// importsOf returns a module's parent, and the names in those of its import statements that depend on no condition.
func importsOf(name string, isPackage bool, text string) []string {
	names := []string{parentOf(name)}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "import ") && !strings.HasPrefix(line, "from ") {
			continue
		}
		found := patterns().imports.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		from := found[1] + found[3]
		if dots := len(found[2]); dots > 0 {
			base := name
			if isPackage {
				dots--
			}
			for range dots {
				base = parentOf(base)
			}
			from = strings.TrimSuffix(base+"."+from, ".")
		}
		names = append(names, from)
		for member := range strings.SplitSeq(found[4], ",") {
			if words := strings.Fields(member); len(words) > 0 {
				names = append(names, from+"."+words[0])
			}
		}
	}
	return names
}

// template answers [plugin.AskTemplate].
func (s *survey) template(name string) (data.Value, error) {
	f := file{dir: filepath.Join(s.Places["salt"][0], "templates"), name: name}
	if !fs.ValidPath(name) || !strings.HasSuffix(name, ".jinja") || !statIn(f.dir, name).IsRegular() {
		return nil, nil
	}
	return f.read()
}
