package docker

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

func (l *lab) container(name string, args ...any) []any {
	return append([]any{"name", name, "image", l.image, "shutdown_timeout", 0}, args...)
}

func testImages(l *lab) {
	l.unaltered(func() { l.Predict("docker_image.present", "name", l.image) })
	l.Converge("docker_image.present", "name", l.image)
	l.want(l.Apply("docker_image.present", "name", l.image, "force", true).Changes, "{}")
	l.Fails("Could not pull", "docker_image.present", "name", strings.TrimSuffix(l.image, ":1"), "tag", "none")

	l.Write("app/Dockerfile", "FROM "+l.image+"\nCOPY . /app\n")
	l.Write("app/.dockerignore", "**/*.key\nDockerfile\n.dockerignore\n")
	l.Write("app/sub/a.key", "secret")
	l.Write("app/sub/page", "one")
	build := []any{"name", "app", "tag", 1, "build", l.Path("app")}
	l.Converge("docker_image.present", build...)
	l.Converge("docker_container.running", "name", "app", "image", "app:1")
	l.Write("app/sub/page", "two")
	l.Unchanged("docker_image.present", build...)
	l.want(l.react(false, "docker_image.present", build...).Changes.Get("Image"), "app:1")
	l.want(l.Converge("docker_container.running", "name", "app", "image", "app:1", "shutdown_timeout", 0).Changes.Map("image").Get("new"), l.inspect(images, "app:1").Text("Id"))
	l.Converge("docker_container.absent", "name", "app", "force", true)
	l.want(l.Change("docker_container.run", "name", "show", "image", "app:1", "command", "sh -c 'ls /app/sub; cat /app/sub/page'", "rm", true).Changes.Get("Logs"), "page\ntwo")
	l.Write("app/Dockerfile", "FROM "+l.image+"\nCOPY none /\n")
	l.Fails("none", "docker_image.present", append(build, "force", true)...)

	saved := testkit.Must(l.e.send(l.t.Context(), "GET /images/app:1/get", nil, nil, nil))
	defer saved.Body.Close()
	source := l.Serve("app.tar", string(testkit.Must(io.ReadAll(saved.Body))))
	l.want(l.Converge("docker_image.absent", "name", "app:1").Changes.Get("Tags"), "['app:1']")
	l.Converge("docker_image.present", "name", "copy", "tag", "2", "load", source)
	l.Converge("docker_image.absent", "name", "all", "images", []string{"copy:2", "app:1", "never"})
}

func testContainer(l *lab) {
	web := l.container("web", "image", strings.Replace(l.image, "tiny", "other", 1))
	l.unaltered(func() { l.Predict("docker_container.running", web...) })
	got := l.Converge("docker_container.running", web...).Changes
	first := l.inspect(containers, "web").Text("Id")
	l.want(got.Get("container_id"), "{'added': '"+first+"'}")
	l.want(got.Get("state"), "{'old': None, 'new': 'running'}")
	l.Unchanged("docker_container.running", l.container("web")...) // the same image by another name
	l.Unchanged("docker_container.absent", "name", first[:3], "force", true)

	web = l.container("web", "environment", []string{"MODE=own"})
	l.unaltered(func() { got = l.Predict("docker_container.running", web...).Changes })
	l.want(got.Map("container").Map("Config").Map("Env").Get("new"), "['MODE=own', 'PATH=/bin']")
	l.want(l.Converge("docker_container.running", web...).Changes.Map("container_id").Get("removed"), "['"+first+"']")

	l.unaltered(func() {
		l.Fails("no network none-such", "docker_container.running", append(web, "networks", "none-such")...)
		l.Fails("Could not replace", "docker_container.running", append(web, "restart_policy", "sometimes")...)
		l.Fails("force: True", "docker_container.absent", "name", "web")
		l.Fails("no container gone", "docker_container.stopped", "name", "x", "containers", []string{"web", "gone"})
	})
	l.want(l.Converge("docker_container.stopped", "name", "web", "shutdown_timeout", 0).Changes, "{'web': {'result': True, 'state': {'old': 'running', 'new': 'stopped'}}}")
	l.Unchanged("docker_container.running", append(web, "start", false)...)
	l.want(l.Converge("docker_container.running", web...).Changes, "{'state': {'old': 'stopped', 'new': 'running'}}")

	l.Converge("docker_container.running", append(web, "auto_remove", true)...)
	l.Change("docker_container.running", append(web, "auto_remove", true, "force", true)...)
	l.Converge("docker_container.absent", "name", "web", "force", true)

	// Another client's container is kept if it is as declared.
	testkit.Must(l.e.call(l.t.Context(), "POST /containers/create", url.Values{"name": {"theirs"}}, data.NewMap("Image", l.image, "Env", []string{"A=1"},
		"HostConfig", data.NewMap("Binds", []string{l.Dir + ":/in"}, "RestartPolicy", data.NewMap("Name", "always")))))
	theirs := l.container("theirs", "start", false, "env", "A=1", "restart", "always")
	l.Unchanged("docker_container.running", append(theirs, "binds", l.Dir+"/:/in:rw")...)
	l.want(l.Predict("docker_container.running", theirs...).Comment, "Would replace the container theirs, to change Binds")
	l.Converge("docker_container.absent", "name", "theirs")
}

// testSettings checks that the engine takes each setting, and that leaving it out or adding it is noticed.
func testSettings(l *lab) {
	l.Converge("docker_container.running", l.container("plain")...)
	all := data.NewMap(
		"command", "sleep 100", "entrypoint", []string{"env"}, "environment", []any{data.NewMap("A", 1), data.NewMap("B", "")},
		"labels", "a=b,c", "user", 5, "working_dir", "/bin/", "hostname", "h", "tty", true, "interactive", true, "stop_signal", "SIGINT", "stop_timeout", 0,
		"healthcheck", data.NewMap("Test", "ls", "Interval", 30_000_000_000), "restart_policy", "on-failure:2", "log_opt", "max-size=1m",
		"binds", data.NewMap(l.Dir, data.NewMap("bind", "/in", "ro", true)), "volumes", "/data", "tmpfs", data.NewMap("/t", ""), "read_only", true,
		"devices", "/dev/null:/dev/void", "ports", "53/udp,90-91", "port_bindings", []string{"127.0.0.1:8080:80", "8053:53/udp"},
		"extra_hosts", "db:10.0.0.1", "dns", "10.0.0.2,10.0.0.3", "dns_search", "example.org", "dns_opt", "ndots:2", "mac_address", "02:00:00:00:00:0A",
		"cap_add", "NET_ADMIN", "cap_drop", "chown", "group_add", 7, "security_opt", "no-new-privileges", "sysctls", "net.ipv4.ip_forward=0",
		"shm_size", "1m", "oom_score_adj", 500, "ulimits", "nofile=100:200,nproc=1000",
	)
	if !l.e.podman {
		all.Update(data.NewMap("links", "plain:other", "pid_mode", "container:plain", "init", false, "domainname", "example.org"))
	}
	declare := func(name string, keep func(data.Value) bool) []any {
		args := l.container(name)
		for key, value := range all.All() {
			if keep(key) {
				args = append(args, key, value)
			}
		}
		return args
	}
	everything := declare("full", func(data.Value) bool { return true })
	l.Converge("docker_container.running", everything...)
	l.want(l.inspect(containers, "full").Map("HostConfig").Map("PortBindings").Get("80/tcp"), "[{'HostIp': '127.0.0.1', 'HostPort': '8080'}]")
	for _, key := range all.Keys() {
		if got := l.Predict("docker_container.running", declare("plain", func(k data.Value) bool { return k == key })...); got.Outcome != state.Pending {
			l.t.Errorf("adding %s gives %+v", key, got)
		}
		if got := l.Predict("docker_container.running", declare("full", func(k data.Value) bool { return k != key })...); got.Outcome != state.Pending && key != "init" {
			l.t.Errorf("leaving out %s gives %+v", key, got)
		}
	}
	if !l.e.podman {
		testkit.Must(l.e.call(l.t.Context(), "POST /containers/full/update", nil, data.NewMap("RestartPolicy", data.NewMap("Name", "no"))))
		l.want(l.Predict("docker_container.running", everything...).Comment, "Would replace the container full, to change RestartPolicy; start full")
		l.unaltered(func() { // no kernel has swappiness in cgroup v2
			l.Fails("did not apply MemorySwappiness", "docker_container.running", l.container("plain", "mem_swappiness", 10)...)
		})
	}
	l.Converge("docker_container.running", l.container("full", "network_mode", "container:plain")...)
	l.Converge("docker_container.running", l.container("full", "network_mode", "host")...)
	l.Converge("docker_container.running", l.container("full", "networks", []string{})...)
	l.Converge("docker_container.absent", "name", "full", "force", true)
}

func testWatch(l *lab) {
	plain := l.container("plain")
	l.wantLog("plain", "up\n")
	l.unaltered(func() {
		l.want(l.react(true, "docker_container.running", plain...).Changes.Get("forced_update"), "True")
		l.want(l.react(false, "docker_container.running", append(plain, "watch_action", "SIGHUP")...).Changes, "{'signal': 'SIGHUP'}")
	})
	l.wantLog("plain", "up\nhup\n")
	old := l.inspect(containers, "plain").Text("Id")
	l.want(l.react(false, "docker_container.running", plain...).Changes.Map("container_id").Get("removed"), "['"+old+"']")
	l.wantLog("plain", "up\n")
}

func testRun(l *lab) {
	job := []any{"name", "job", "image", l.image, "command", []string{"sh", "-c", "echo done >&2; exit 3"}}
	got := l.Apply("docker_container.run", job...)
	l.want(data.NewList(got.Outcome == state.Failed, got.Changes.Get("ExitCode"), got.Changes.Get("Logs")), `[True, 3, 'done\n']`)
	l.Fails("replace: True", "docker_container.run", job...)
	l.Running.Chunk.Low = data.NewMap("failhard", false)
	l.Change("docker_container.run", append(job, "replace", true, "auto_remove", true)...)
	l.Unchanged("docker_container.absent", "name", "job")
}

func testNetworks(l *lab) {
	back := []any{"name", "back", "subnet", "10.77.0.0/24"}
	l.unaltered(func() { l.Predict("docker_network.present", back...) })
	l.want(l.Converge("docker_network.present", back...).Changes, "{'created': True}")
	l.want(l.Converge("docker_network.present", "name", "front", "containers", "plain").Changes, "{'created': True, 'connected': ['plain']}")
	joined := func(name string) data.Value {
		return data.From(slices.Sorted(slices.Values(textsOf(data.From(networksOf(l.inspect(containers, name)).Keys())))))
	}
	static := data.NewMap("back", []any{data.NewMap("ipv4_address", "10.77.0.9"), data.NewMap("aliases", "sql")})
	l.Converge("docker_container.running", l.container("db", "networks", []any{static})...)
	l.want(joined("db"), "['back']")
	l.want(networksOf(l.inspect(containers, "db")).Map("back").Get("IPAddress"), "10.77.0.9")

	db := l.container("db", "networks", []any{static, "front"})
	l.unaltered(func() { l.Predict("docker_container.running", db...) })
	l.want(l.Converge("docker_container.running", db...).Changes, "{'container': {'Networks': {'front': {'IPConfiguration': {'old': 'not connected', 'new': 'automatic'}}}}}")
	l.want(l.Converge("docker_container.running", l.container("plain", "networks", data.NewMap("front", data.NewMap("aliases", "www")))...).Changes.Keys()[0], "container")
	l.want(joined("plain"), "['front']")

	l.want(l.Converge("docker_network.present", append(back, "driver_opts", "com.docker.network.driver.mtu=1400")...).Changes.Get("reconnected"), "['db']")
	l.Unchanged("docker_container.running", db...)
	l.want(networksOf(l.inspect(containers, "db")).Map("back").Get("IPAddress"), "10.77.0.9")
	l.Converge("docker_container.stopped", "name", "db", "shutdown_timeout", 0)
	l.Converge("docker_network.present", append(back, "gateway", "10.77.0.254")...)
	l.Converge("docker_container.running", db...)
	l.want(networksOf(l.inspect(containers, "db")).Map("back").Get("IPAddress"), "10.77.0.9")

	l.Fails("Could not replace", "docker_network.present", "name", "front", "subnet", "10.77.0.0/24")
	l.want(joined("db"), "['back', 'front']")
	l.Fails("the engine's own", "docker_network.absent", "name", map[bool]string{false: "bridge", true: "podman"}[l.e.podman])
	l.want(l.Converge("docker_network.absent", "name", "back").Changes, "{'disconnected': ['db'], 'removed': True}")
	l.Converge("docker_container.running", l.container("plain")...)
	l.want(joined("plain"), map[bool]string{false: "['bridge']", true: "['podman']"}[l.e.podman])
}

func testVolumes(l *lab) {
	l.unaltered(func() { l.Predict("docker_volume.present", "name", "store") })
	l.Converge("docker_volume.present", "name", "store", "driver", "local", "driver_opts", []any{data.NewMap("type", "tmpfs"), data.NewMap("device", "tmpfs")})
	l.Unchanged("docker_volume.absent", "name", "sto")
	l.Fails("other driver_opts", "docker_volume.present", "name", "store", "driver_opts", "type=nfs", "force", true)
	l.Fails("lose its data", "docker_volume.present", "name", "store", "driver", "other")
	l.Converge("docker_volume.absent", "name", "store")
	l.Converge("docker_volume.present", "name", "store")
}

func testFunctions(l *lab) {
	for _, c := range []struct{ function, name, key string }{
		{"docker.inspect_container", "plain", "State"}, {"docker.inspect_image", l.image, "RepoTags"}, {"docker.inspect_network", "front", "IPAM"},
		{"docker.inspect_volume", "store", "Mountpoint"}, {"docker.pull", l.image, "retcode"},
	} {
		l.want(asMap(testkit.Must(l.Env.Call(l.t.Context(), c.function, arg.Of(c.name)))).Has(c.key), "True")
	}
	l.want(itemsOf(asMap(testkit.Must(l.Env.Call(l.t.Context(), "docker.version", arg.Of()))).Get("ApiVersionInfo"))[0], "1")
	l.want(asMap(testkit.Must(l.Env.Call(l.t.Context(), "docker.info", arg.Of()))).Get("ContainersRunning"), "2")
	l.want(slices.Contains(textsOf(testkit.Must(l.Env.Call(l.t.Context(), "docker.list_tags", arg.Of()))), l.image), "True")
	moduletest.CheckIn(l.t, l.Env, []moduletest.Case{
		{Function: "docker.list_containers", Want: "['db', 'plain']"},
		{Function: "docker.resolve_image_id", Args: arg.Of("never"), Want: "False"},
		{Function: "docker.logs", Args: arg.Of("plain"), Want: "up\n"},
		{Function: "docker.signal", Args: arg.Of("plain", 1), Want: "True"},
		{Function: "docker.stop", Args: arg.Of("plain"), Want: "{'result': True, 'state': {'old': 'running', 'new': 'stopped'}}"},
		{Function: "docker.state", Args: arg.Of("plain"), Want: "stopped"},
		{Function: "docker.start", Args: arg.Of("plain"), Want: "{'result': True, 'state': {'old': 'stopped', 'new': 'running'}}"},
		{Function: "docker.restart", Args: arg.Of("plain", 1), Want: "{'result': True, 'state': {'old': 'running', 'new': 'running'}, 'restarted': True}"},
		{Function: "docker.rm", Args: arg.Of("plain"), WantErr: "is running"},
		{Function: "docker.rm", Args: arg.Of("plain", true), Want: "['" + l.inspect(containers, "plain").Text("Id") + "']"},
		{Function: "docker.exists", Args: arg.Of("plain"), Want: "False"},
	})
}
