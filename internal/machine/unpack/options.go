package unpack

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/shlex"
)

// Options is how to extract.
type Options struct {
	Strip        int      // leading parts to drop from each name
	Omit         []string // exact names to leave out
	Flatten      bool     // drop all folders
	KeepOld      bool     // leave files that exist
	IgnoreOwners bool
	NumericOwner bool
	IgnoreModes  bool // as if the archive had none
	MaskModes    bool // apply the umask, and drop the special bits
	IgnoreTimes  bool

	members, excluded []pattern // with no members, all are wanted
	transforms        []transform
	matching          matching // as it stands while the options are read
}

// ParseOptions reads the options of the tar or unzip program. One that would change the result and is not known is an error.
func ParseOptions(text string, format Format) (Options, error) {
	var o Options
	words, err := shlex.Split(text)
	for i := 0; i < len(words) && err == nil; i++ {
		name, value, hasValue := strings.Cut(words[i], "=")
		if slices.Contains([]string{"--strip", "--strip-components", "--exclude", "--transform", "--xform", "--owner", "--group"}, name) && !hasValue && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch {
		case format == Tar && words[i] == "--":
			for i++; i < len(words); i++ {
				o.members = append(o.members, o.matching.pattern(words[i], false))
			}
		case format == Tar && strings.HasPrefix(name, "--"):
			err = o.setLong(name, value)
		case strings.HasPrefix(name, "-") || i == 0 && format == Tar:
			err = o.setLetters(strings.TrimPrefix(name, "-"), format)
		case format == Tar:
			o.members = append(o.members, o.matching.pattern(words[i], false))
		default:
			err = diag.Unsupportedf("xssh does not support the %s option %q", format, words[i])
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
		o.excluded = append(o.excluded, o.matching.pattern(value, true))
	case "--transform", "--xform":
		more, err := parseTransforms(value)
		o.transforms = append(o.transforms, more...)
		return err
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
		"--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--lzma", "--zstd", "--auto-compress", "--owner", "--group", "--warning",
		"--show-transformed-names", "--show-transformed", "--show-stored-names":
	default:
		if !o.matching.set(name) {
			return diag.Unsupportedf("xssh does not support the tar option %q", name)
		}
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
			return diag.Unsupportedf("xssh does not support the %s option \"-%c\"", format, letter)
		}
	}
	return nil
}

func partsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
}

// Place returns an entry's name once the options are applied, or "" if it is left out. A leading "./" is kept.
func (o Options) Place(entry Entry) (string, error) {
	name, err := o.rename(entry, memberNames)
	parts := partsOf(entry.Name)
	if err != nil || len(o.members) > 0 && !anyMatches(o.members, parts) || anyMatches(o.excluded, parts) || slices.Contains(o.Omit, entry.Name) {
		return "", err
	}
	return name, nil
}

// rename transforms a name and then strips it, in tar's order.
func (o Options) rename(entry Entry, kind rune) (string, error) {
	parts := partsOf(o.transformed(strings.TrimRight(entry.Name, "/"), kind))
	switch {
	case path.IsAbs(entry.Name) || slices.Contains(partsOf(entry.Name), "..") || slices.Contains(parts, ".."):
		return "", fmt.Errorf("the archive holds %q, which leads out of the target", entry.Name)
	case o.Flatten && entry.Kind != Folder && len(parts) > 0:
		return parts[len(parts)-1], nil
	case o.Flatten || len(parts) <= o.Strip:
		return "", nil
	}
	return strings.Join(parts[o.Strip:], "/"), nil
}

// Layout applies the options to a listing, and refuses one in which a name leads out, itself or through a link.
func (o Options) Layout(entries []Entry) ([]Entry, error) {
	for _, wanted := range o.members {
		if !slices.ContainsFunc(entries, func(entry Entry) bool { return wanted.matches(partsOf(entry.Name)) }) {
			hint := ""
			if !wanted.wildcards && glob.IsPattern(wanted.text) {
				hint = "; a pattern needs --wildcards before it"
			}
			return nil, fmt.Errorf("the options name %q, which the archive does not hold%s", wanted.text, hint)
		}
	}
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
