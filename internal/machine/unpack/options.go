package unpack

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/shlex"
)

// Options is how to extract.
type Options struct {
	Strip        int      // leading parts to drop from each name
	Exclude      []string // globs
	Flatten      bool     // drop all folders
	KeepOld      bool     // leave files that exist
	IgnoreOwners bool
	NumericOwner bool
	IgnoreModes  bool // as if the archive had none
	MaskModes    bool // apply the umask, and drop the special bits
	IgnoreTimes  bool
}

// ParseOptions reads the options of the tar or unzip program. One that would change the result and is not known is an error.
func ParseOptions(text string, format Format) (Options, error) {
	var o Options
	words, err := shlex.Split(text)
	for i := 0; i < len(words) && err == nil; i++ {
		name, value, hasValue := strings.Cut(words[i], "=")
		if slices.Contains([]string{"--strip", "--strip-components", "--exclude", "--owner", "--group"}, name) && !hasValue && i+1 < len(words) {
			i++
			value = words[i]
		}
		if strings.HasPrefix(name, "--") && format == Tar {
			err = o.setLong(name, value)
		} else if strings.HasPrefix(name, "-") || i == 0 && format == Tar {
			err = o.setLetters(strings.TrimPrefix(name, "-"), format)
		} else {
			err = fmt.Errorf("xssh does not support the %s option %q", format, words[i])
		}
	}
	return o, err
}

func (o *Options) setLong(name, value string) (err error) {
	switch name {
	case "--strip", "--strip-components":
		if o.Strip, err = strconv.Atoi(value); err != nil || o.Strip < 0 {
			return fmt.Errorf("the tar option %s needs a number, not %q", name, value)
		}
	case "--exclude":
		o.Exclude = append(o.Exclude, strings.TrimSuffix(value, "/"))
	case "--skip-old-files", "--keep-old-files":
		o.KeepOld = true
	case "--no-same-owner":
		o.IgnoreOwners = true
	case "--numeric-owner":
		o.NumericOwner = true
	case "--no-same-permissions":
		o.MaskModes = true
	case "--touch":
		o.IgnoreTimes = true
	case "--extract", "--verbose", "--overwrite", "--same-owner", "--same-permissions", "--preserve-permissions",
		"--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--lzma", "--zstd", "--auto-compress", "--owner", "--group", "--warning":
	default:
		return fmt.Errorf("xssh does not support the tar option %q", name)
	}
	return nil
}

func (o *Options) setLetters(letters string, format Format) error {
	idle, flags := "xfvzjJap", map[rune]*bool{'k': &o.KeepOld, 'o': &o.IgnoreOwners, 'm': &o.IgnoreTimes}
	if format == Zip {
		idle, flags = "oq", map[rune]*bool{'n': &o.KeepOld, 'j': &o.Flatten}
	}
	for _, letter := range letters {
		if flag := flags[letter]; flag != nil {
			*flag = true
		} else if !strings.ContainsRune(idle, letter) {
			return fmt.Errorf("xssh does not support the %s option \"-%c\"", format, letter)
		}
	}
	return nil
}

// Place returns an entry's name once the options are applied, or "" if it is left out. A leading "./" is kept.
func (o Options) Place(entry Entry) (string, error) {
	parts := strings.FieldsFunc(entry.Name, func(r rune) bool { return r == '/' })
	if path.IsAbs(entry.Name) || slices.Contains(parts, "..") {
		return "", fmt.Errorf("the archive holds %q, which leads out of the target", entry.Name)
	}
	if o.Flatten && entry.Kind != Folder && len(parts) > 0 {
		return parts[len(parts)-1], nil
	}
	if o.Flatten || len(parts) <= o.Strip || o.excludes(parts) {
		return "", nil
	}
	return strings.Join(parts[o.Strip:], "/"), nil
}

// excludes matches as tar does: any run of whole parts counts.
func (o Options) excludes(parts []string) bool {
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool {
		for from := range parts {
			for to := from + 1; to <= len(parts); to++ {
				if glob.Match(pattern, strings.Join(parts[from:to], "/")) {
					return true
				}
			}
		}
		return false
	})
}

// Layout applies the options to a listing, and refuses one in which a name leads out, itself or through a link.
func (o Options) Layout(entries []Entry) ([]Entry, error) {
	var placed []Entry
	links := map[string]bool{}
	for _, entry := range entries {
		name, err := o.Place(entry)
		if err != nil {
			return nil, err
		}
		if name == "" {
			continue
		}
		for above := filepath.Dir(name); above != "."; above = filepath.Dir(above) {
			if links[above] {
				return nil, fmt.Errorf("the archive holds %q, which lies beyond its symbolic link %q", entry.Name, above)
			}
		}
		links[filepath.Clean(name)] = entry.Kind == Symlink
		placed = append(placed, Entry{entry.Kind, name})
	}
	return placed, nil
}
