package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/builtin/config"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

const defaultTimeout = 60 // seconds

// engine is a client of one engine.
type engine struct {
	transport *http.Transport
	prefix    string // the API's version, as /v1.41
	podman    bool
	timeout   time.Duration // none if zero
}

// connect finds the host's engine. The timeout is in seconds.
func connect(ctx context.Context, env *module.Env, timeout float64) (*engine, error) {
	if config.Text(env, "docker.machine", "") != "" {
		return nil, errors.New("xssh does not support the setting docker.machine")
	}
	address := config.Text(env, "docker.url", cmp.Or(os.Getenv("DOCKER_HOST"), "unix://"+env.SystemPath("/var/run/docker.sock")))
	network, place, _ := strings.Cut(address, "://")
	switch network {
	case "unix", "http+unix":
		network, place = "unix", "/"+strings.TrimPrefix(place, "/")
	case "tcp", "http":
		network, place = "tcp", strings.TrimSuffix(place, "/")
	default:
		return nil, fmt.Errorf("xssh reaches Docker by unix:// or tcp:// only, not by %s", fetch.Redact(address))
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, place)
	}
	e := &engine{transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}, timeout: clock.Seconds(timeout)}

	ctx, cancel := e.limit(ctx)
	defer cancel()
	response, err := e.send(ctx, "GET /_ping", nil, nil, nil)
	if err != nil {
		return nil, state.Lacks("cannot reach Docker at %s: %v", fetch.Redact(address), err)
	}
	defer response.Body.Close()
	e.podman = response.Header.Get("Libpod-Api-Version") != ""
	version := config.Text(env, "docker.version", "auto")
	if version == "auto" {
		version = response.Header.Get("Api-Version")
	}
	if version != "" {
		e.prefix = "/v" + version
	}
	return e, nil
}

func (e *engine) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if e.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, e.timeout)
}

// patient returns a client without a time limit, for what takes as long as a container chooses.
func (e *engine) patient() *engine {
	copied := *e
	copied.timeout = 0
	return &copied
}

// refusal is an engine's answer with an error status.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refusedWith(err error, status int) bool {
	var r *refusal
	return errors.As(err, &r) && r.status == status
}

// send makes a request such as "GET /info". The caller closes the body of the answer.
func (e *engine) send(ctx context.Context, line string, query url.Values, header http.Header, body io.Reader) (*http.Response, error) {
	method, path, _ := strings.Cut(line, " ")
	if strings.Contains(path+"/", "/../") {
		return nil, fmt.Errorf("%s has .. in place of a name", path)
	}
	address := url.URL{Scheme: "http", Host: "docker", Path: e.prefix + path, RawQuery: query.Encode()}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := e.transport.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotModified {
		return response, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	answer, _ := jsonio.Load("the answer", string(text))
	return nil, &refusal{response.StatusCode, cmp.Or(asMap(answer).Text("message"), strings.TrimSpace(string(text)), response.Status)}
}

// call sends a request whose body, if any, and answer are JSON.
func (e *engine) call(ctx context.Context, line string, query url.Values, body *data.Map) (data.Value, error) {
	ctx, cancel := e.limit(ctx)
	defer cancel()
	var content io.Reader
	if body != nil {
		content = strings.NewReader(toJSON(body))
	}
	response, err := e.send(ctx, line, query, http.Header{"Content-Type": {"application/json"}}, content)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || !strings.ContainsAny(string(text), "[{") {
		return nil, err
	}
	return jsonio.Load("the engine's answer", string(text))
}

// do is call for a request whose answer does not matter.
func (e *engine) do(ctx context.Context, line string, query url.Values, body *data.Map) error {
	_, err := e.call(ctx, line, query, body)
	return err
}

// kind is containers, images, networks or volumes.
type kind struct{ noun, suffix string }

var (
	containers = kind{"container", "/json"}
	images     = kind{"image", "/json"}
	networks   = kind{"network", ""}
	volumes    = kind{"volume", ""}
)

// find inspects an object, and returns nil if there is none.
func (e *engine) find(ctx context.Context, k kind, name string) (*data.Map, error) {
	if name == "" || k != images && strings.Contains(name, "/") {
		return nil, fmt.Errorf("no %s can have the name %q", k.noun, name)
	}
	answer, err := e.call(ctx, "GET /"+k.noun+"s/"+name+k.suffix, nil, nil)
	if refusedWith(err, http.StatusNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Engines take any start of an id, so a name such as db could find a stranger.
	found := asMap(answer)
	byID := len(name) >= shortID && strings.HasPrefix(strings.TrimPrefix(found.Text("Id"), "sha256:"), name)
	byName := nameOf(found) == name
	if k == images {
		byName = strings.Trim(name, "0123456789abcdef") != "" || strings.Contains(found.Text("RepoTags"), name+":latest")
	}
	if !byID && !byName {
		return nil, nil
	}
	return found, nil
}

// need is find for an object that must exist.
func (e *engine) need(ctx context.Context, k kind, name string) (*data.Map, error) {
	found, err := e.find(ctx, k, name)
	if found == nil && err == nil {
		err = state.Lacks("there is no %s %s", k.noun, name)
	}
	return found, err
}

// look connects and finds one object, as most states and functions begin by doing.
func look(ctx context.Context, env *module.Env, timeout float64, k kind, name string) (*engine, *data.Map, error) {
	e, err := connect(ctx, env, timeout)
	if err != nil {
		return nil, nil, err
	}
	found, err := e.find(ctx, k, name)
	return e, found, err
}

const shortID = 12

func shorten(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(len(id), shortID)]
}

func nameOf(object *data.Map) string { return strings.TrimPrefix(object.Text("Name"), "/") }

func asMap(v data.Value) *data.Map {
	pairs, _ := v.(*data.Map)
	return pairs
}

func itemsOf(v data.Value) []data.Value {
	items, _ := data.Items(v)
	return items
}

func textsOf(v data.Value) (texts []string) {
	for _, item := range itemsOf(v) {
		texts = append(texts, data.Str(item))
	}
	return texts
}

func toJSON(v data.Value) string {
	text, _ := jsonio.Dump(v, jsonio.Style{Safe: true}) // which never fails
	return text
}

func oldNew(old, now any) *data.Map { return data.NewMap("old", old, "new", now) }
