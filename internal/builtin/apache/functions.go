package apache

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	for _, k := range []kind{modules, sites, confs} {
		module.Register("apache.check_"+k.word+"_enabled", module.ReadsHost, nameArgs{kind: k}, checkEnabled)
		module.Register("apache.a2en"+k.word, module.ChangesHost, nameArgs{kind: k}, enable)
		module.Register("apache.a2dis"+k.word, module.ChangesHost, nameArgs{kind: k}, disable)
	}
	module.Register("apache.version", module.ReadsHost, struct{}{}, version)
	module.Register("apache.modules", module.ReadsHost, struct{}{}, loadedModules)
}

type nameArgs struct {
	Name string `arg:"name|mod|site|conf,required"` // The module, site or configuration file.
	kind kind
}

// checkEnabled reports whether it is enabled.
func checkEnabled(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	_, enabled, err := a.kind.look(ctx, env, a.Name)
	return enabled, err
}

// enable enables it, without reloading Apache.
func enable(ctx context.Context, env *module.Env, a nameArgs) (*data.Map, error) {
	return a.set(ctx, env, "Enable")
}

// disable disables it, without reloading Apache.
func disable(ctx context.Context, env *module.Env, a nameArgs) (*data.Map, error) {
	return a.set(ctx, env, "Disable")
}

func (a nameArgs) set(ctx context.Context, env *module.Env, verb string) (*data.Map, error) {
	it, err := a.kind.item(env, a.Name)
	if err != nil {
		return nil, err
	}
	key := strings.ToUpper(it.word[:1]) + it.word[1:]
	status := fmt.Sprintf("%s %s %sd", key, a.Name, strings.ToLower(verb))
	return data.NewMap("Name", "Apache2 "+verb+" "+key, key, a.Name, "Status", status), it.set(ctx, verb == "Enable")
}

func control(ctx context.Context, option string) (string, error) {
	return shell.Output(ctx, cmp.Or(shell.Which("apache2ctl"), "apachectl"), option)
}

// version returns the server's name and version, such as Apache/2.4.62 (Debian).
func version(ctx context.Context, _ *module.Env, _ struct{}) (string, error) {
	out, err := control(ctx, "-v")
	line, _, _ := strings.Cut(out, "\n")
	_, text, _ := strings.Cut(line, ": ")
	return text, err
}

// loadedModules returns the modules that Apache loads, under static and shared.
func loadedModules(ctx context.Context, _ *module.Env, _ struct{}) (*data.Map, error) {
	out, err := control(ctx, "-M")
	found := map[string][]string{}
	for line := range strings.Lines(out) {
		if name, how, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			found[how] = append(found[how], name)
		}
	}
	return data.NewMap("static", found["(static)"], "shared", found["(shared)"]), err
}
