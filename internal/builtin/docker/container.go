package docker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/state"
)

const (
	running = "running"
	paused  = "paused"
	stopped = "stopped"
)

func stateOf(container *data.Map) string {
	switch status := container.Map("State"); {
	case status.Get("Paused") == true:
		return paused
	case status.Get("Running") == true:
		return running
	}
	return stopped
}

// isUp is false for a container that keeps exiting, which the engine calls running between its tries.
func isUp(container *data.Map) bool {
	return stateOf(container) == running && container.Map("State").Get("Restarting") != true
}

// blueprint is all that a container is made from.
type blueprint struct {
	settings
	engine   *engine
	image    *data.Map // nil if it has yet to be pulled
	declared *data.Map
}

// blueprint fails with a lack if a network or another container is missing.
func (s settings) blueprint(ctx context.Context, e *engine) (b blueprint, err error) {
	b = blueprint{settings: s, engine: e}
	for _, point := range s.Networks {
		if _, err := e.need(ctx, networks, point.network); err != nil {
			return b, err
		}
	}
	if b.image, err = e.find(ctx, images, s.Image); err != nil {
		return b, err
	}
	b.declared, err = s.declared(ctx, e)
	return b, err
}

// expected returns what an inspection must show.
func (b blueprint) expected() *data.Map {
	want := withImage(b.declared, b.image)
	unbound := new(data.Map)
	for _, dir := range keyPaths(at(want, "Config.Volumes")) {
		if !slices.ContainsFunc(bindTargets(want), func(target string) bool { return path.Clean(target) == dir }) {
			unbound.Set(dir, new(data.Map))
		}
	}
	want.Map("Config").Set("Volumes", unbound)
	addresses := new(data.Map)
	for _, point := range b.Networks {
		addresses.Set(point.network, point.addresses())
	}
	want.Set(staticAddresses, addresses)
	return want
}

func (b blueprint) differences(container *data.Map) (changes *data.Map, names []string) {
	return b.engine.compareContainer(container).differences(container, b.expected(), container.Map("Config").Map("Labels").Text(recordLabel))
}

func (b blueprint) request() *data.Map {
	body := data.Clone(b.declared.Map("Config"))
	attached := b.StdinOpen && !b.Detach
	body.Update(data.NewMap("Image", b.Image, "HostConfig", b.declared.Get("HostConfig"),
		"AttachStdin", attached, "StdinOnce", attached, "AttachStdout", !b.Detach, "AttachStderr", !b.Detach))
	// An image that was made from a container has that one's label, which must not be inherited.
	if record := b.engine.compareContainer(nil).record(b.expected()); record != "" || b.image.Map("Config").Map("Labels").Has(recordLabel) {
		nested.Set(body, "Labels "+recordLabel, " ", record)
	}
	if first := b.Networks.find(b.NetworkMode); first != nil {
		body.Set("NetworkingConfig", data.NewMap("EndpointsConfig", data.NewMap(first.network, first.config())))
	}
	return body
}

// create makes the container under a name, on its networks but not started. If it fails it leaves nothing.
func (b blueprint) create(ctx context.Context, name string) (id string, warnings []string, err error) {
	e := b.engine
	answer, err := e.call(ctx, "POST /containers/create", url.Values{"name": {name}}, b.request())
	if err != nil {
		return "", nil, err
	}
	id, warnings = asMap(answer).Text("Id"), textsOf(asMap(answer).Get("Warnings"))
	if err := b.complete(ctx, id, warnings); err != nil {
		return "", nil, errors.Join(err, e.discard(ctx, id))
	}
	return id, warnings, nil
}

func (b blueprint) complete(ctx context.Context, id string, warnings []string) error {
	made, err := b.engine.need(ctx, containers, id)
	if err != nil {
		return err
	}
	// The engine drops limits that the kernel lacks. Such a container would be replaced on every run.
	if _, names := b.differences(made); len(names) > 0 {
		return fmt.Errorf("the container engine did not apply %s as declared. %s", strings.Join(names, ", "), strings.Join(warnings, " "))
	}
	return b.setEndpoints(ctx, b.engine, made)
}

// discard removes a container with its unnamed volumes, even if the run has been cancelled.
func (e *engine) discard(ctx context.Context, id string) error {
	return e.do(context.WithoutCancel(ctx), "DELETE /containers/"+id, url.Values{"v": {"1"}}, nil)
}

// act starts, stops, restarts or unpauses a container. Without a timeout, its own stop_timeout counts.
func (e *engine) act(ctx context.Context, id, action string, timeout arg.Opt[int]) error {
	query := url.Values{}
	if timeout.Set {
		query.Set("t", strconv.Itoa(timeout.Value))
	}
	if action == "stop" || action == "restart" {
		e = e.patient()
	}
	return e.do(ctx, "POST /containers/"+id+"/"+action, query, nil)
}

func (e *engine) stop(ctx context.Context, container *data.Map, timeout arg.Opt[int]) error {
	id := container.Text("Id")
	switch stateOf(container) {
	case stopped:
		return nil
	case paused:
		if err := e.act(ctx, id, "unpause", arg.Opt[int]{}); err != nil {
			return err
		}
	}
	if own := container.Map("Config").Get("StopTimeout"); e.podman && !timeout.Set && !data.Truth(own) {
		timeout = arg.Some(10) // Podman's API would kill it at once
	}
	return e.act(ctx, id, "stop", timeout)
}

func (e *engine) signal(ctx context.Context, id, signal string) error {
	return e.do(ctx, "POST /containers/"+id+"/kill", url.Values{"signal": {signal}}, nil)
}

// remove removes a container, or waits while one with auto_remove removes itself.
func (e *engine) remove(ctx context.Context, container *data.Map, force, withVolumes bool) error {
	query := url.Values{"force": {strconv.FormatBool(force)}, "v": {strconv.FormatBool(withVolumes)}}
	var last error
	_, err := state.Poll(ctx, defaultTimeout, 0.1, func() (bool, error) {
		if last = e.do(ctx, "DELETE /containers/"+container.Text("Id"), query, nil); refusedWith(last, http.StatusNotFound) {
			last = nil
		}
		return last == nil || container.Map("HostConfig").Get("AutoRemove") != true, nil
	})
	return errors.Join(err, last)
}

const largestLog = 8 << 20

// logs returns the end of what a container has printed.
func (e *engine) logs(ctx context.Context, container *data.Map, query url.Values) (string, error) {
	response, err := e.send(ctx, "GET /containers/"+container.Text("Id")+"/logs", query, nil, nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	framed := container.Map("Config").Get("Tty") != true
	var text []byte
	for {
		length := int64(1 << 16)
		if framed {
			var header [8]byte // the stream's number, and from the fifth byte the length
			if _, err := io.ReadFull(response.Body, header[:]); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return "", err
			}
			length = int64(binary.BigEndian.Uint32(header[4:]))
		}
		piece, err := io.ReadAll(io.LimitReader(response.Body, length))
		if err != nil {
			return "", err
		} else if len(piece) == 0 && !framed {
			break
		}
		text = append(text, piece...)
		text = text[max(0, len(text)-largestLog):]
	}
	return strings.ToValidUTF8(string(text), "\uFFFD"), nil
}
