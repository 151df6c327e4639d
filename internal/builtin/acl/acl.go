// Package acl manages the POSIX access control lists of files, through getfacl and setfacl.
//
// Tested with the real programs on Linux.
package acl

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// entryType is an acl_type, such as user or default:group.
type entryType struct {
	tag       string // user, group, mask or other
	isDefault bool
	written   string
}

// Decode implements [arg.Decoder].
func (t *entryType) Decode(v data.Value) error {
	t.written = data.Str(v)
	word := strings.TrimPrefix(strings.TrimPrefix(t.written, "default:"), "d:")
	for _, tag := range []string{"user", "group", "mask", "other"} {
		if word == tag || word == tag[:1] {
			t.tag, t.isDefault = tag, word != t.written
			return nil
		}
	}
	return fmt.Errorf("must be user, group, mask or other, with or without default: before it, not %s", data.Repr(v))
}

// spec returns the entry of a user or group as setfacl takes it, less the permissions.
func (t entryType) spec(name string) (string, error) {
	if strings.ContainsAny(name, ":,\n") || name != "" && t.tag != "user" && t.tag != "group" {
		return "", fmt.Errorf("%q cannot be the name in an entry of the type %s", name, t.written)
	}
	text := t.tag + ":" + strings.NewReplacer(`\`, `\134`, " ", `\040`).Replace(name)
	if t.isDefault {
		text = "default:" + text
	}
	return text, nil
}

const read, write, execute = 4, 2, 1

func checkPerms(perms string) error {
	if strings.Trim(perms, "rwxX-") != "" && (len(perms) != 1 || perms < "0" || perms > "7") {
		return fmt.Errorf("perms must be made of r, w, x, X and -, or be one octal digit, not %q", perms)
	}
	return nil
}

// bitsOf reads permissions such as r-x or 5, and passes over X.
func bitsOf(perms string) (bits int) {
	if digit, err := strconv.Atoi(perms); err == nil {
		return digit
	}
	for letter, bit := range map[string]int{"r": read, "w": write, "x": execute} {
		if strings.Contains(perms, letter) {
			bits |= bit
		}
	}
	return bits
}

func permsOf(bits int) string {
	return []string{"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"}[bits]
}

type entry struct {
	tag, name       string
	isDefault       bool
	bits, effective int // effective is what the mask leaves
}

// list is what getfacl says of one file.
type list struct {
	path     string
	comments *data.Map
	entries  []entry
}

func (l list) find(t entryType, name string) *entry {
	for i, e := range l.entries {
		if e.tag == t.tag && e.isDefault == t.isDefault && e.name == name {
			return &l.entries[i]
		}
	}
	return nil
}

func run(ctx context.Context, program string, options []string, recurse bool, paths ...string) (string, error) {
	if len(paths) == 0 {
		return "", fmt.Errorf("%s needs at least one path", program)
	}
	if shell.Which(program) == "" {
		return "", state.Lacks("%s is not installed; it comes with the package acl", program)
	}
	argv := append([]string{program}, options...)
	if recurse {
		argv = append(argv, "--recursive")
	}
	return shell.Output(ctx, append(append(argv, "--"), paths...)...)
}

func readLists(ctx context.Context, recurse, numeric bool, paths ...string) (lists []list, err error) {
	options := []string{"--absolute-names"}
	if numeric {
		options = append(options, "--numeric")
	}
	out, err := run(ctx, "getfacl", options, recurse, paths...)
	if err != nil {
		return nil, err
	}
	for block := range strings.SplitSeq(strings.TrimSpace(out), "\n\n") {
		l := list{comments: new(data.Map)}
		for line := range strings.SplitSeq(block, "\n") {
			if comment, ok := strings.CutPrefix(line, "# "); ok {
				key, value, _ := strings.Cut(comment, ": ")
				l.comments.Set(key, unescape(value))
				continue
			}
			line, isDefault := strings.CutPrefix(line, "default:")
			fields := strings.Split(line, ":") // user:ana:rw-, perhaps followed by #effective:r--
			if len(fields) < 3 || len(fields[2]) < 3 {
				return nil, fmt.Errorf("cannot read this line of getfacl: %s", line)
			}
			l.entries = append(l.entries, entry{fields[0], unescape(fields[1]), isDefault, bitsOf(fields[2][:3]), bitsOf(fields[len(fields)-1])})
		}
		l.path = l.comments.Text("file")
		lists = append(lists, l)
	}
	return lists, nil
}

// unescape undoes getfacl's escapes, which are Go's octal ones and a doubled backslash.
func unescape(text string) string {
	var plain []byte
	for text != "" {
		char, rest := rune(text[0]), text[1:]
		if char == '\\' {
			if escaped, _, after, err := strconv.UnquoteChar(text, 0); err == nil {
				char, rest = escaped, after
			}
		}
		plain, text = append(plain, byte(char)), rest
	}
	return string(plain)
}

// edit gives setfacl's option --modify or --remove the entries of these names.
func edit(ctx context.Context, option string, t entryType, names []string, perms string, recurse bool, paths ...string) error {
	specs := make([]string, len(names))
	for i, name := range names {
		spec, err := t.spec(name)
		if err != nil {
			return err
		}
		specs[i] = spec + ":" + perms
	}
	if err := announce(ctx, recurse, paths); err != nil {
		return err
	}
	_, err := run(ctx, "setfacl", []string{option, strings.Join(specs, ",")}, recurse, paths...)
	return err
}

// announce names the files that setfacl will change. It follows a symbolic link only at the top.
func announce(ctx context.Context, recurse bool, paths []string) error {
	if !alter.Heard(ctx) {
		return nil
	}
	var all []string
	for _, path := range paths {
		top, err := atomicfile.Resolve(path)
		if all = append(all, top); err == nil && recurse && hostfs.IsDir(top) {
			err = hostfs.Walk(top, func(name string, info fs.FileInfo) error {
				if !hostfs.IsLink(info) {
					all = append(all, filepath.Join(top, name))
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return alter.Before(ctx, alter.Attributes, all...)
}

func wipe(ctx context.Context, recurse bool, paths ...string) error {
	if err := announce(ctx, recurse, paths); err != nil {
		return err
	}
	_, err := run(ctx, "setfacl", []string{"--remove-all"}, recurse, paths...)
	return err
}
