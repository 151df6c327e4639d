package file

import (
	"context"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// planAttributes adds a last step that leaves a file with just these chattr letters.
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
	differ := len(attributeChanges(have, want)) > 0
	// A file that is replaced loses its attributes, so they are set again after any change.
	if !differ && p.Empty() {
		return nil
	}
	step := p.Add("set the attributes of "+f.path, func(ctx context.Context) error {
		now, err := readAttributes(ctx, f.path)
		if changes := attributeChanges(now, want); err == nil && len(changes) > 0 {
			_, err = shell.Output(ctx, append(append([]string{"chattr"}, changes...), f.path)...)
		}
		return err
	})
	if differ {
		step.Reports("attrs", data.NewMap("old", have, "new", want))
	}
	return nil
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
