package docker

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestArguments(t *testing.T) {
	for _, c := range []struct {
		name        string
		value       any
		place, want string // without a place, want is part of the error
	}{
		{"command", `sh -c "a b"`, "Config.Cmd", `['sh', '-c', 'a b']`},
		{"entrypoint", "", "Config.Entrypoint", `[]`},
		{"env", data.NewMap("A", true, "B", nil, "C", "x,y=z"), "Config.Env", `['A=True', 'B', 'C=x,y=z']`},
		{"env", []string{"A=1", "B=x,y", "A=2"}, "Config.Env", `['A=2', 'B=x,y']`},
		{"env", "A", "", "KEY=VALUE"},
		{"env", data.NewMap("A", []int{1}), "", "has a value for A"},
		{"extra_hosts", []string{"a:::1"}, "HostConfig.ExtraHosts", `['a:::1']`},
		{"binds", "/a:/b, v:/c:ro", "Config.Volumes", `{'/b': {}, '/c': {}}`},
		{"binds", data.NewMap("/a", data.NewMap("bind", "/b", "mod", "ro")), "", `"mod"`},
		{"publish", []any{80, "[::1]:81-82:80-81", "1.2.3.4::53/udp"}, "HostConfig.PortBindings",
			`{'53/udp': [{'HostIp': '1.2.3.4', 'HostPort': ''}], '80/tcp': [{'HostIp': '', 'HostPort': ''}, {'HostIp': '::1', 'HostPort': '81'}], '81/tcp': [{'HostIp': '::1', 'HostPort': '82'}]}`},
		{"publish", data.NewMap(80, 8080), "HostConfig.PortBindings", `{'80/tcp': [{'HostIp': '', 'HostPort': '8080'}]}`},
		{"publish", "1-2:80", "", "as many ports"},
		{"publish", "localhost:1:80", "", "not an IP address"},
		{"ports", 70000, "", "not a port"},
		{"restart", false, "HostConfig.RestartPolicy", `{'Name': 'no', 'MaximumRetryCount': 0}`},
		{"restart", "on-failure:x", "", "must be a policy"},
		{"ulimits", "memlock=-1", "HostConfig.Ulimits", `[{'Name': 'memlock', 'Soft': -1, 'Hard': -1}]`},
		{"ulimits", "nofile", "", "not of the form"},
		{"memory", "1.5G", "HostConfig.Memory", "1610612736"},
		{"memory", "lots", "", "must be a size"},
		{"stop_timeout", 0, "Config.StopTimeout", "0"},
		{"networks", []any{data.NewMap("n", data.NewMap("alias", "x"))}, "", `"alias"`},
		{"mounts", []string{"x"}, "", `"mounts"`},
		{"privilege", true, "", `"privilege"`},
		{"volumes", "data", "", "absolute paths"},
	} {
		bound, _, err := state.Lookup("docker_container.running").Bind(data.NewMap("name", "x", "image", "y", c.name, c.value))
		if c.place == "" {
			testkit.WantError(t, err, c.want)
			continue
		}
		testkit.Check(t, err)
		if got := data.Repr(at(testkit.Must(bound.(Running).declared(t.Context(), nil)), c.place)); got != c.want {
			t.Errorf("%s: %v gives %s", c.name, c.value, got)
		}
	}
}

func TestWithoutAnEngine(t *testing.T) {
	h := statetest.New(t)
	h.Env.Pillar = data.NewMap("docker.url", "unix://"+h.Path("none.sock"))
	h.Fails("cannot reach Docker", "docker_container.absent", "name", "web")
	h.Env.EarlierPending = true
	if got := h.Predict("docker_container.running", "name", "web", "image", "nginx"); got.Outcome != state.Pending {
		t.Errorf("an earlier state may install the engine: %+v", got)
	}
	h.Env.Test = true
	watcher := Running{settings: settings{Name: "web"}, WatchAction: "SIGHUP"}
	if got := state.React(t.Context(), h.Env, watcher); got.Outcome != state.Pending {
		t.Errorf("and so it may for a reaction: %+v", got)
	}
}

func TestDockerignore(t *testing.T) {
	ignore := testkit.Must(parseIgnore("# note\n/tmp/\n*.md\n!README.md\n**/cache\n**.key\nvendor\n!vendor/keep/*.go\nlogs/**\n"))
	for _, name := range strings.Fields("tmp tmp/a a.md cache a/b/cache/c a/b.key b.key vendor/x logs/a") {
		if !ignore.excludes(name) {
			t.Errorf("%s is sent", name)
		}
	}
	for _, name := range strings.Fields("a/tmp README.md a/b.md vendor/keep/a.go logs") {
		if ignore.excludes(name) {
			t.Errorf("%s is left out", name)
		}
	}
	if !ignore.mayKeepBelow("vendor") || ignore.mayKeepBelow("tmp") {
		t.Error("only vendor has to be entered")
	}
}

func TestOnlyAnImagesOwnRegistryGetsALogin(t *testing.T) {
	testkit.StandIn(t, "docker-credential-test", `echo '{"Username": "helped", "Secret": "s"}'`)
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	testkit.Write(t, dir+"/config.json", `{"auths": {"https://index.docker.io/v1/": {"auth": "aHViOnA="}}, "credHelpers": {"a.example:5000": "test"}}`, 0o600)
	for image, want := range map[string]string{"nginx:1": "hub", "me/app": "hub", "docker.io/me/app": "hub", "a.example:5000/app": "helped", "a.example/app": "", "localhost/app": ""} {
		if got := testkit.Must(testkit.Must(readLogins()).at(t.Context(), registryOf(image))).Text("username"); got != want {
			t.Errorf("%s is pulled as %q", image, got)
		}
	}
}
