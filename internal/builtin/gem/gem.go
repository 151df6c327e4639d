package gem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state"
)

// gem is the arguments that say which gem program to run.
type gem struct {
	Program string `arg:"gem_bin,keyword"`    // The gem program, such as that of a Ruby from rbenv or RVM.
	User    string `arg:"user|runas,keyword"` // Run it as this user.

	_ struct{} `unsupported:"ruby"`
}

func (g gem) run(ctx context.Context, env []string, args ...string) (string, error) {
	program := cmp.Or(g.Program, "gem")
	if shell.Which(program) == "" {
		return "", state.Lacks("the host has no program %s", program)
	}
	return shell.Command{Argv: append([]string{program}, args...), User: g.User, Dir: "/", Env: append(env, "LC_ALL=C.UTF-8")}.Output(ctx)
}

// checkNames refuses what gem would misread. Names holds one gem, or several with spaces between.
func checkNames(names string) error {
	if strings.TrimSpace(names) == "" {
		return errors.New("the gem's name is empty")
	}
	return shell.CheckOperands("a gem", strings.Fields(names)...)
}

// Has reports whether a gem is installed, at a version that meets the conditions if there are any.
// The name may also be name:version, or the path of a gem's file.
func (g gem) Has(ctx context.Context, name, conditions string) (bool, error) {
	if strings.HasSuffix(name, ".gem") {
		if name, conditions = identify(filepath.Join("/", name)); name == "" {
			return false, nil
		}
	} else if bare, version, ok := strings.Cut(name, ":"); ok {
		name, conditions = bare, version
	}
	printed, err := g.run(ctx, nil, "list", "--installed", "--exact", "--version="+cmp.Or(conditions, ">= 0.a"), name)
	if strings.TrimSpace(printed) == "false" {
		return false, nil
	}
	return err == nil, err
}

// installation is the arguments of gem install, less the gems.
type installation struct {
	gem
	Version     string `arg:"version,keyword"`      // The version, or conditions such as "~> 2.1".
	RDoc        bool   `arg:"rdoc,keyword"`         // With ri, generate the documentation.
	RI          bool   `arg:"ri,keyword"`           // With rdoc, generate the documentation.
	PreReleases bool   `arg:"pre_releases,keyword"` // Accept versions that are not yet released.
	Proxy       string `arg:"proxy,keyword"`        // The proxy to go through.
	Source      string `arg:"source,keyword"`       // A further server of gems. One that needs a password belongs in a gemrc.
}

// Check refuses arguments that cannot be passed safely.
func (in installation) Check(names string) error {
	if address, err := url.Parse(in.Source); err != nil || address.User != nil {
		return errors.New(`the argument "source" must be a URL without credentials, which every user of the host could read: put those in a gemrc`)
	}
	return checkNames(names)
}

// Install installs gems.
func (in installation) Install(ctx context.Context, names string) (string, error) {
	if err := in.Check(names); err != nil {
		return "", err
	}
	args := append([]string{"install"}, strings.Fields(names)...)
	if in.Version != "" {
		args = append(args, "--version="+in.Version)
	}
	if !in.RDoc || !in.RI {
		args = append(args, "--no-document")
	}
	if in.PreReleases {
		args = append(args, "--prerelease")
	}
	if in.Source != "" {
		args = append(args, "--source="+in.Source)
	}
	var env []string
	if in.Proxy != "" {
		env = []string{"http_proxy=" + in.Proxy, "https_proxy=" + in.Proxy}
	}
	return in.run(ctx, env, args...)
}

// Uninstall removes every version of gems, with their programs, and checks that they are gone.
func (g gem) Uninstall(ctx context.Context, names string) (string, error) {
	if err := checkNames(names); err != nil {
		return "", err
	}
	printed, err := g.run(ctx, nil, append([]string{"uninstall", "--all", "--executables"}, strings.Fields(names)...)...)
	if err != nil {
		return "", err
	}
	for name := range strings.FieldsSeq(names) {
		if there, err := g.Has(ctx, name, ""); there || err != nil {
			return "", cmp.Or(err, fmt.Errorf("gem succeeded, but %s is still installed: %s", name, printed))
		}
	}
	return printed, nil
}

// List returns the versions of each installed gem whose name starts with prefix.
func (g gem) List(ctx context.Context, prefix string) (map[string][]string, error) {
	printed, err := g.run(ctx, nil, "list", "--local")
	gems := map[string][]string{}
	for line := range strings.Lines(printed) {
		if name, versions, ok := strings.Cut(strings.TrimSpace(line), " ("); ok && strings.HasPrefix(name, prefix) {
			gems[name] = strings.Split(strings.TrimSuffix(versions, ")"), ", ")
		}
	}
	return gems, err
}
