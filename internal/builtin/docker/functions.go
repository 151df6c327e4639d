package docker

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("docker.version", module.ReadsHost, struct{}{}, version)
	module.Register("docker.info", module.ReadsHost, struct{}{}, info)
	module.Register("docker.list_containers", module.ReadsHost, listArgs{}, listContainers)
	module.Register("docker.list_tags", module.ReadsHost, struct{}{}, listTags)
	module.Register("docker.exists", module.ReadsHost, nameArgs{kind: containers}, exists)
	module.Register("docker.state", module.ReadsHost, nameArgs{kind: containers}, containerState, module.Volatile)
	module.Register("docker.resolve_image_id", module.ReadsHost, nameArgs{kind: images}, resolveImageID)
	for _, k := range []kind{containers, images, networks, volumes} {
		module.Register("docker.inspect_"+k.noun, module.ReadsHost, nameArgs{kind: k}, inspect, module.Volatile)
	}
	module.Register("docker.logs", module.ReadsHost, logsArgs{Stdout: true, Stderr: true, Tail: "all"}, logs, module.Volatile)
	module.Register("docker.start", module.ChangesHost, nameArgs{kind: containers}, start)
	module.Register("docker.stop", module.ChangesHost, stopArgs{}, stop)
	module.Register("docker.restart", module.ChangesHost, restartArgs{Timeout: 10}, restart)
	module.Register("docker.signal", module.ChangesHost, signalArgs{}, signal)
	module.Register("docker.rm", module.ChangesHost, rmArgs{}, rm)
	module.Register("docker.pull", module.ChangesHost, pullArgs{ClientTimeout: defaultTimeout}, pull)
}

func get(ctx context.Context, env *module.Env, path string, query url.Values) (data.Value, error) {
	e, err := connect(ctx, env, defaultTimeout)
	if err != nil {
		return nil, err
	}
	return e.call(ctx, "GET "+path, query, nil)
}

// lookUp is look for an object that must exist.
func lookUp(ctx context.Context, env *module.Env, k kind, name string) (*engine, *data.Map, error) {
	e, err := connect(ctx, env, defaultTimeout)
	if err != nil {
		return nil, nil, err
	}
	found, err := e.need(ctx, k, name)
	return e, found, err
}

// version returns the versions of the engine and its parts. VersionInfo and ApiVersionInfo are tuples of numbers.
func version(ctx context.Context, env *module.Env, _ struct{}) (data.Value, error) {
	answer, err := get(ctx, env, "/version", nil)
	for _, key := range []string{"Version", "ApiVersion"} {
		text := asMap(answer).Text(key) + " "
		var numbers data.Tuple
		for digits := range strings.SplitSeq(text[:strings.IndexFunc(text, func(r rune) bool { return r != '.' && !unicode.IsDigit(r) })], ".") {
			if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
				numbers = append(numbers, number)
			}
		}
		if numbers != nil {
			asMap(answer).Set(key+"Info", numbers)
		}
	}
	return answer, err
}

// info returns what docker info prints.
func info(ctx context.Context, env *module.Env, _ struct{}) (data.Value, error) {
	return get(ctx, env, "/info", nil)
}

type listArgs struct {
	All bool `arg:"all,keyword"` // Also those that are not running.
}

// listContainers returns the names of the containers.
func listContainers(ctx context.Context, env *module.Env, a listArgs) ([]string, error) {
	listed, err := get(ctx, env, "/containers/json", url.Values{"all": {strconv.FormatBool(a.All)}})
	return namesIn(listed, "Names"), err
}

// listTags returns the names of the images, each with its tag.
func listTags(ctx context.Context, env *module.Env, _ struct{}) ([]string, error) {
	listed, err := get(ctx, env, "/images/json", nil)
	return namesIn(listed, "RepoTags"), err
}

func namesIn(listed data.Value, key string) (names []string) {
	for _, item := range itemsOf(listed) {
		for _, name := range textsOf(asMap(item).Get(key)) {
			if name != "<none>:<none>" {
				names = append(names, strings.TrimPrefix(name, "/"))
			}
		}
	}
	slices.Sort(names)
	return names
}

type nameArgs struct {
	Name string `arg:"name|network_id,required"` // Its name or id.
	kind kind
}

// exists reports whether there is such a container.
func exists(ctx context.Context, env *module.Env, a nameArgs) (bool, error) {
	_, found, err := look(ctx, env, defaultTimeout, a.kind, a.Name)
	return found != nil, err
}

// containerState returns running, paused or stopped.
func containerState(ctx context.Context, env *module.Env, a nameArgs) (string, error) {
	found, err := inspect(ctx, env, a)
	return stateOf(found), err
}

// resolveImageID returns the id of an image, or False if the host lacks it.
func resolveImageID(ctx context.Context, env *module.Env, a nameArgs) (data.Value, error) {
	_, found, err := look(ctx, env, defaultTimeout, a.kind, a.Name)
	if found == nil {
		return false, err
	}
	return found.Get("Id"), nil
}

// inspect returns what docker inspect prints.
func inspect(ctx context.Context, env *module.Env, a nameArgs) (*data.Map, error) {
	_, found, err := lookUp(ctx, env, a.kind, a.Name)
	return found, err
}

type logsArgs struct {
	Name       string `arg:"name,required"`      // The container.
	Stdout     bool   `arg:"stdout,keyword"`     // Include its standard output.
	Stderr     bool   `arg:"stderr,keyword"`     // Include its standard error.
	Timestamps bool   `arg:"timestamps,keyword"` // Start each line with its time.
	Tail       string `arg:"tail,keyword"`       // How many lines, from the end.
	Since      int64  `arg:"since,keyword"`      // Only what came after this Unix time.

	_ struct{} `unsupported:"follow,until"`
}

// logs returns what a container has printed, up to the last 8 MiB.
func logs(ctx context.Context, env *module.Env, a logsArgs) (string, error) {
	e, container, err := lookUp(ctx, env, containers, a.Name)
	if err != nil {
		return "", err
	}
	return e.logs(ctx, container, url.Values{
		"stdout": {strconv.FormatBool(a.Stdout)}, "stderr": {strconv.FormatBool(a.Stderr)},
		"timestamps": {strconv.FormatBool(a.Timestamps)}, "tail": {a.Tail}, "since": {strconv.FormatInt(a.Since, 10)},
	})
}

// changeState acts on a container, and tells whether it then has the wanted state.
func changeState(ctx context.Context, env *module.Env, name, want string, act func(*engine, *data.Map) error) (*data.Map, error) {
	e, before, err := lookUp(ctx, env, containers, name)
	if err != nil {
		return nil, err
	}
	if err := act(e, before); err != nil {
		return nil, err
	}
	after, err := e.find(ctx, containers, name)
	return transition(stateOf(before), stateOf(after), stateOf(after) == want), err
}

// start starts a container.
func start(ctx context.Context, env *module.Env, a nameArgs) (*data.Map, error) {
	return changeState(ctx, env, a.Name, running, func(e *engine, container *data.Map) error {
		return e.act(ctx, container.Text("Id"), "start", arg.Opt[int]{})
	})
}

type stopArgs struct {
	Name    string       `arg:"name,required"`   // The container.
	Timeout arg.Opt[int] `arg:"timeout"`         // The seconds that it gets to stop; its stop_timeout unless given.
	Unpause bool         `arg:"unpause,keyword"` // Also stop it if it is paused.
}

// stop stops a container.
func stop(ctx context.Context, env *module.Env, a stopArgs) (*data.Map, error) {
	return changeState(ctx, env, a.Name, stopped, func(e *engine, container *data.Map) error {
		if stateOf(container) == paused && !a.Unpause {
			return nil
		}
		return e.stop(ctx, container, a.Timeout)
	})
}

type restartArgs struct {
	Name    string `arg:"name,required"` // The container.
	Timeout int    `arg:"timeout"`       // The seconds that it gets to stop.
}

// restart stops a container and starts it again.
func restart(ctx context.Context, env *module.Env, a restartArgs) (*data.Map, error) {
	result, err := changeState(ctx, env, a.Name, running, func(e *engine, container *data.Map) error {
		return e.act(ctx, container.Text("Id"), "restart", arg.Some(a.Timeout))
	})
	if result.Get("result") == true {
		result.Set("restarted", true)
	}
	return result, err
}

type signalArgs struct {
	Name   string `arg:"name,required"`   // The container.
	Signal string `arg:"signal,required"` // The signal, such as SIGHUP or 1.
}

// signal sends a signal to a container.
func signal(ctx context.Context, env *module.Env, a signalArgs) (bool, error) {
	e, container, err := lookUp(ctx, env, containers, a.Name)
	if err != nil {
		return false, err
	}
	return true, e.signal(ctx, container.Text("Id"), a.Signal)
}

type rmArgs struct {
	Name    string       `arg:"name,required"`   // The container.
	Force   bool         `arg:"force"`           // Kill it if it is running.
	Volumes bool         `arg:"volumes"`         // Also remove its volumes that have no name.
	Stop    bool         `arg:"stop,keyword"`    // Stop it if it is running.
	Timeout arg.Opt[int] `arg:"timeout,keyword"` // The seconds that it gets to stop.
}

// rm removes a container, and returns a list of its id.
func rm(ctx context.Context, env *module.Env, a rmArgs) ([]string, error) {
	e, container, err := lookUp(ctx, env, containers, a.Name)
	switch {
	case err != nil || a.Force:
	case a.Stop:
		err = e.stop(ctx, container, a.Timeout)
	case stateOf(container) != stopped:
		err = fmt.Errorf("the container %s is running; give stop=True or force=True", a.Name)
	}
	if err != nil {
		return nil, err
	}
	return []string{container.Text("Id")}, e.remove(ctx, container, a.Force, a.Volumes)
}

type pullArgs struct {
	Image         string  `arg:"image,required"`         // The image, with or without its tag.
	ClientTimeout float64 `arg:"client_timeout,keyword"` // How many seconds the engine may be silent.

	_ struct{} `unsupported:"insecure_registry,api_response"`
}

// pull pulls an image, and returns which layers were new.
func pull(ctx context.Context, env *module.Env, a pullArgs) (*data.Map, error) {
	e, err := connect(ctx, env, a.ClientTimeout)
	if err != nil {
		return nil, err
	}
	return e.pull(ctx, a.Image)
}
