package docker

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

const (
	dockerd = `
printf 'version = 2\ndisabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.grpc.v1.cri"]\n' >/run/containerd.toml
containerd --config /run/containerd.toml &
exec dockerd --host unix:///run/test.sock --containerd /run/containerd/containerd.sock --storage-driver vfs --iptables=false \
	--exec-opt native.cgroupdriver=cgroupfs --default-ulimit core=0 --log-opt max-file=1`
	podman = `
printf '[containers]\ncgroups = "disabled"\ndefault_ulimits = []\n[network]\nnetwork_backend = "netavark"\n' >/etc/containers/containers.conf
printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$registry" >/etc/containers/registries.conf
podman --storage-driver vfs --cgroup-manager cgroupfs --events-backend file --runtime crun system service --time 0 unix:///run/test.sock`
)

// lab is a real engine of the test's own, and a registry for it.
type lab struct {
	*statetest.Host
	t     *testing.T
	e     *engine
	image string // a BusyBox in the registry, whose command logs its start and each SIGHUP
}

func TestOnDocker(t *testing.T) { onEngine(t, dockerd) }

func TestOnPodman(t *testing.T) { onEngine(t, podman) }

func onEngine(t *testing.T, script string) {
	testkit.NeedProgram(t, "busybox")
	if !testkit.Overlay(t, "/run/", "/var/lib/") {
		return
	}
	started := startEngine(t, script)
	for _, part := range []func(*lab){testImages, testContainer, testSettings, testWatch, testRun, testNetworks, testVolumes, testFunctions} {
		t.Run("", func(t *testing.T) {
			l := started
			l.Host, l.t = statetest.New(t), t
			l.Env.Pillar = started.Env.Pillar
			part(&l)
		})
	}
}

// startEngine gives the engine its own processes and cgroup too, so that nothing outlives the test.
func startEngine(t *testing.T, script string) lab {
	t.Setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
	testkit.Run(t, "busybox", "ip", "link", "set", "lo", "up")
	registry := startRegistry(t)
	cgroup := fmt.Sprintf("/run/cgroups/xssh-test-%d", os.Getpid())
	testkit.Run(t, "sh", "-ec", "mkdir /run/cgroups; mount -t cgroup2 none /run/cgroups; mkdir "+cgroup)
	const prepare = `exec >/run/engine.log 2>&1
mount -t tmpfs none /var/lib; mount -t tmpfs none /dev/shm; mount -t sysfs none /sys; mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/init; echo 1 >/sys/fs/cgroup/init/cgroup.procs`
	daemon := exec.Command("sh", "-ec", `echo $$ >`+cgroup+`/cgroup.procs; exec unshare --pid --cgroup --mount-proc --kill-child sh -ec "$0"`, prepare+script)
	daemon.Env, daemon.SysProcAttr = append(os.Environ(), "registry="+registry), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testkit.Check(t, daemon.Start())
	t.Cleanup(func() {
		testkit.Check(t, daemon.Process.Kill())
		_ = daemon.Wait()
		removeCgroup(t, cgroup)
	})

	l := lab{Host: statetest.New(t), t: t, image: registry + "/tiny:1"}
	l.Env.Pillar = data.NewMap("docker.url", "unix:///run/test.sock")
	var err error
	if up, _ := state.Poll(t.Context(), 60, 0.1, func() (bool, error) { l.e, err = connect(t.Context(), l.Env, 60); return err == nil, nil }); !up {
		t.Fatalf("%v\n%s", err, testkit.Must(os.ReadFile("/run/engine.log")))
	}
	return l
}

func removeCgroup(t *testing.T, cgroup string) {
	var dirs []string
	_ = filepath.WalkDir(cgroup, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, dir)
		}
		return nil
	})
	for _, dir := range slices.Backward(dirs) {
		for try := 0; os.Remove(dir) != nil && try < 100; try++ { // its processes are dying
			testkit.Run(t, "sleep", "0.1")
		}
	}
}

// startRegistry serves one image under any name, to the login that it stores as docker login would.
func startRegistry(t *testing.T) (address string) {
	layer := testkit.Run(t, "sh", "-ec", `mkdir -p /run/image/bin; cd /run/image; cp /bin/busybox bin
for name in sh sleep cat env ls; do ln -s busybox bin/$name; done; tar -c .`)
	blobs := map[string]string{}
	store := func(kind, content string) *data.Map {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		blobs[digest] = content
		return data.NewMap("mediaType", "application/vnd."+kind, "size", len(content), "digest", digest)
	}
	layers := []*data.Map{store("oci.image.layer.v1.tar", layer)}
	config := store("oci.image.config.v1+json", toJSON(data.NewMap("os", "linux", "architecture", runtime.GOARCH,
		"rootfs", data.NewMap("type", "layers", "diff_ids", []string{layers[0].Text("digest")}),
		"config", data.NewMap("Env", []string{"PATH=/bin", "MODE=image"}, "Labels", data.NewMap("maker", "test"), "ExposedPorts", setOf([]string{"81/tcp"}),
			"Cmd", []string{"sh", "-c", `trap "echo hup" HUP; trap exit TERM INT; echo up; while :; do sleep 100 & wait; done`}))))
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	manifest := toJSON(data.NewMap("schemaVersion", 2, "mediaType", manifestType, "config", config, "layers", layers))
	blobs["1"], blobs[fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(manifest)))], blobs["v2"] = manifest, manifest, "{}"

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := blobs[path.Base(r.URL.Path)]
		if user, password, _ := r.BasicAuth(); user != "me" || password != "pw" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if !found {
			http.NotFound(w, r)
		} else {
			w.Header().Set("Content-Type", manifestType)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	}))
	t.Cleanup(server.Close)
	address = server.Listener.Addr().String()
	testkit.Write(t, "/run/login/config.json", `{"auths": {"`+address+`": {"auth": "bWU6cHc="}}}`, 0o600)
	t.Setenv("DOCKER_CONFIG", "/run/login")
	return address
}

func (l *lab) inspect(k kind, name string) *data.Map {
	return testkit.Must(l.e.find(l.t.Context(), k, name))
}

func (l *lab) want(got data.Value, want string) {
	l.t.Helper()
	if data.Str(got) != want {
		l.t.Errorf("got %s, want %s", data.Str(got), want)
	}
}

// wantLog waits until a container has printed this.
func (l *lab) wantLog(name, want string) {
	l.t.Helper()
	var got string
	_, _ = state.Poll(l.t.Context(), 30, 0.05, func() (done bool, err error) {
		got, err = l.e.logs(l.t.Context(), l.inspect(containers, name), url.Values{"stdout": {"1"}})
		return got == want, err
	})
	l.want(got, want)
}

// holdings lists all that the engine has, with what a change would alter.
func (l *lab) holdings() (facts []string) {
	for _, path := range []string{"/containers/json", "/images/json", "/networks", "/volumes"} {
		listed := testkit.Must(l.e.call(l.t.Context(), "GET "+path, url.Values{"all": {"1"}}, nil))
		for _, item := range slices.Concat(itemsOf(listed), itemsOf(asMap(listed).Get("Volumes"))) {
			object := asMap(item)
			joined := textsOf(data.From(networksOf(object).Keys()))
			slices.Sort(joined)
			facts = append(facts, fmt.Sprint(object.Get("Id"), object.Get("Name"), object.Get("State"), object.Get("RepoTags"), joined))
		}
	}
	slices.Sort(facts)
	return facts
}

// unaltered checks that what it calls leaves the engine as it was.
func (l *lab) unaltered(call func()) {
	l.t.Helper()
	before := l.holdings()
	call()
	if after := l.holdings(); !slices.Equal(before, after) {
		l.t.Errorf("the engine had\n%q\nand now has\n%q", before, after)
	}
}

func (l *lab) react(dry bool, function string, args ...any) state.Result {
	bound, _, err := state.Lookup(function).Bind(data.NewMap(args...))
	testkit.Check(l.t, err)
	env := *l.Env
	env.Test = dry
	return state.React(l.t.Context(), &env, bound.(state.Watcher))
}
