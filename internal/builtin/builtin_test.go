package builtin

import (
	"reflect"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestNullMeansTheDefaultInEveryState(t *testing.T) {
	for _, name := range state.Names() {
		function := state.Lookup(name)
		omitted, _, _ := function.Bind(data.NewMap("name", "/x"))
		for _, param := range function.Spec().Params {
			if param.Required || param.Extra || param.Name == "name" {
				continue
			}
			if null, _, _ := function.Bind(data.NewMap("name", "/x", param.Name, nil)); !reflect.DeepEqual(null, omitted) {
				t.Errorf("%s: a null %s is not the same as none", name, param.Name)
			}
		}
	}
}

// Salt reads each of these from **kwargs, in the function itself or in one that it calls.
func TestKeywordsThatSaltHonoursAreNotSwallowed(t *testing.T) {
	const toCommand = "stdin clean_env prepend_path success_retcodes success_stdout success_stderr "
	const toInstall = "stdin clean_env success_stdout success_stderr ignore_repo_failure advisory_ids repos get_extra_options"
	check := func(name, keywords string, defaults any) {
		for keyword := range strings.FieldsSeq(keywords) {
			_, err := arg.CheckNames(reflect.New(reflect.TypeOf(defaults)).Interface(), data.NewMap(keyword, true))
			if err == nil || !strings.Contains(err.Error(), "does not support") {
				t.Errorf("%s with %s gives %v", name, keyword, err)
			}
		}
	}
	for name, keywords := range map[string]string{
		"pkg.installed": toInstall, "pkg.latest": toInstall, "pkg.uptodate": "repos", "pkgrepo.absent": "keydir", "pip.installed": toCommand,
		"virtualenv.managed": toCommand + "editable target source force_reinstall global_options install_options",
	} {
		check(name, keywords, state.Lookup(name).Defaults)
	}
	for name, keywords := range map[string]string{
		"pkg.install": toInstall + " runas umask", "pkg.list_upgrades": "repos", "pkg.list_repo_pkgs": "basedir", "cp.get_file": "pillar pillarenv",
		"cmd.run": "pillar_override stdout", "cmd.exec_code": "template", "saltutil.runner": "full_return",
	} {
		check(name, keywords, module.Lookup(name).Defaults)
	}
}

func TestASlipIsNoVariableUnlessTheTemplateReadsIt(t *testing.T) {
	h := statetest.New(t)
	h.Serve("plain", "a: {{ 1 }}")
	h.Serve("reads", "a: {{ saltenvs }}")
	call := func(pairs ...any) arg.List {
		return arg.List{Keywords: data.NewMap(append(pairs, "saltenvs", "dev")...)}
	}
	const slip = `did you mean "saltenv"`
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "cp.get_template", Args: call("path", "salt://plain", "dest", h.Path("a")), WantErr: slip},
		{Function: "cp.get_template", Args: call("path", "salt://reads", "dest", h.Path("b")), Want: h.Path("b")},
		{Function: "cp.get_file", Args: call("path", "salt://plain", "dest", h.Path("{{ 1 }}"), "template", "jinja"), WantErr: slip},
		{Function: "cp.get_file", Args: call("path", "salt://plain", "dest", h.Path("{{ saltenvs }}"), "template", "jinja"), Want: h.Path("dev")},
		{Function: "slsutil.renderer", Args: call("path", "salt://plain"), WantErr: slip},
		{Function: "slsutil.renderer", Args: call("path", "salt://reads"), Want: "{'a': 'dev'}"},
	})
}
