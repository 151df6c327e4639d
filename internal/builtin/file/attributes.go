package file

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// planAttributes adds a last step that leaves a file with just these chattr letters, and has the steps before it lift those in their way.
func planAttributes(ctx context.Context, p *state.Plan, f *wholeFile, want string) error {
	if hostfs.IsLink(f.old) && p.Empty() {
		return nil
	}
	have := ""
	if f.old != nil && !hostfs.IsLink(f.old) {
		var err error
		if have, err = readAttributes(ctx, f.path); err != nil {
			return err
		}
	}
	for _, letter := range "ia" {
		if strings.ContainsRune(have, letter) {
			f.locks += string(letter)
		}
	}
	differ := len(attributeChanges(have, want)) > 0
	// A file that is replaced loses its attributes, so they are set again after any change.
	if !differ && p.Empty() {
		return nil
	}
	step := p.Add("set the attributes of "+f.path, func(ctx context.Context) error {
		now, err := readAttributes(ctx, f.path)
		if changes := attributeChanges(now, want); err == nil && len(changes) > 0 {
			// ext4 refuses any other change to a file that is immutable and stays so.
			if strings.Contains(now, "i") && strings.Contains(want, "i") {
				return (&wholeFile{path: f.path, locks: "i"}).unlocked(ctx, func() error { return chattr(ctx, f.path, changes...) })
			}
			return chattr(ctx, f.path, changes...)
		}
		return err
	})
	if differ {
		step.Reports("attrs", data.NewMap("old", have, "new", want))
	}
	return nil
}

// unlocked makes a change with the file neither immutable nor append-only, and restores that even if the change fails.
func (f *wholeFile) unlocked(ctx context.Context, change func() error) error {
	if f.locks == "" {
		return change()
	}
	if err := chattr(ctx, f.path, "-"+f.locks); err != nil {
		return err
	}
	return errors.Join(change(), chattr(context.WithoutCancel(ctx), f.path, "+"+f.locks))
}

func chattr(ctx context.Context, path string, changes ...string) error {
	if err := alter.Before(ctx, alter.Attributes, path); err != nil {
		return err
	}
	_, err := shell.Output(ctx, slices.Concat([]string{"chattr"}, changes, []string{path})...)
	return err
}

func readAttributes(ctx context.Context, path string) (string, error) {
	out, err := shell.Output(ctx, "lsattr", "-d", path)
	letters, _, _ := strings.Cut(out, " ")
	return strings.ReplaceAll(letters, "-", ""), err
}

func attributeChanges(have, want string) (changes []string) {
	for _, letter := range want {
		if !strings.ContainsRune(have, letter) {
			changes = append(changes, "+"+string(letter))
		}
	}
	for _, letter := range have {
		// e is how ext4 stores the file, and not a choice.
		if letter != 'e' && !strings.ContainsRune(want, letter) {
			changes = append(changes, "-"+string(letter))
		}
	}
	return changes
}
