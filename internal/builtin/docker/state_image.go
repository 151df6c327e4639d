package docker

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("docker_image.present", Image{ClientTimeout: defaultTimeout})
	state.Register("docker_image.absent", NoImage{})
}

// Image pulls, builds or loads an image that the host lacks, and does so again after a watched change.
// A registry gets the login that docker login has stored for it.
type Image struct {
	Name          string       `arg:"name,required"`  // The image, with or without its tag.
	Tag           string       `arg:"tag"`            // Its tag; required with build and load.
	Build         string       `arg:"build"`          // A folder on the host to build it from.
	Load          string       `arg:"load"`           // An archive from docker save to load it from: a path, or a salt:// or web address.
	Force         bool         `arg:"force"`          // Do so even if the host has it. Only a new image counts as a change.
	Dockerfile    string       `arg:"dockerfile"`     // The Dockerfile's path within the folder.
	BuildOptions  buildOptions `arg:"kwargs"`         // For a build, a map of buildargs, cache and rm.
	ClientTimeout float64      `arg:"client_timeout"` // How many seconds the engine may be silent during a pull.

	_ struct{} `unsupported:"sls,insecure_registry" inert:"base,pillar,pillarenv"`
}

// Validate implements [state.Validator].
func (s Image) Validate() error {
	switch {
	case s.Build != "" && s.Load != "":
		return errors.New("only one of build and load may be given")
	case s.Build+s.Load != "" && s.Tag == "":
		return errors.New("tag is required with build and load")
	}
	return nil
}

// Sources implements [state.Sourcer].
func (s Image) Sources() []state.Source {
	if s.Load == "" {
		return nil
	}
	return []state.Source{{URLs: []string{s.Load}, Use: state.Compared}}
}

// Plan implements [state.State].
func (s Image) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	name := s.Name
	if s.Tag != "" {
		name += ":" + s.Tag
	}
	e, old, err := look(ctx, env, s.ClientTimeout, images, name)
	if err != nil {
		return state.Postpone(env, err)
	} else if old != nil && !s.Force {
		return state.Unchanged("The image %s is present", name), nil
	}
	verb, obtain, err := s.source(ctx, env, e, name)
	if err != nil {
		return fetch.Postpone(ctx, env, err)
	}
	p := &state.Plan{Reacts: true}
	step := p.Add(verb+" the image "+name, func(ctx context.Context) error {
		start := time.Now()
		result, err := obtain(ctx)
		if err != nil {
			return err
		}
		now, err := e.need(ctx, images, name)
		if err == nil && now.Text("Id") != old.Text("Id") {
			p.Changes.Update(data.NewMap("Id", shorten(now.Text("Id")), "Image", name, "Time_Elapsed", time.Since(start).Seconds()))
			p.Changes.Update(result)
		}
		return err
	}).Predicts("Image", name)
	if s.Force {
		step.Always()
	}
	return p, nil
}

// source returns how to get the image.
func (s Image) source(ctx context.Context, env *module.Env, e *engine, name string) (verb string, obtain func(context.Context) (*data.Map, error), err error) {
	switch {
	case s.Build != "":
		if _, err := os.Stat(s.Build); err != nil && !state.MayAppear(ctx, s.Build) {
			return "", nil, err
		}
		return "build", func(ctx context.Context) (*data.Map, error) {
			return nil, e.build(ctx, s.Build, s.Dockerfile, name, s.BuildOptions)
		}, nil
	case s.Load != "":
		file, err := fetch.Get(ctx, env, s.Load)
		return "load", func(ctx context.Context) (*data.Map, error) {
			archive, err := file.Open(ctx)
			if err != nil {
				return nil, err
			}
			defer archive.Close()
			return data.NewMap("Path", file.String()), e.load(ctx, io.NopCloser(archive), name)
		}, err
	}
	return "pull", func(ctx context.Context) (*data.Map, error) { return e.pull(ctx, name) }, nil
}

// OnWatch implements [state.Watcher].
func (s Image) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	s.Force = true
	return s.Plan(ctx, env)
}

// NoImage removes images. One that has other tags too only loses this one.
type NoImage struct {
	Name   string   `arg:"name,required"` // The image.
	Images []string `arg:"images"`        // Several images, in place of name.
	Force  bool     `arg:"force"`         // Do so even if a container uses it.
}

// Plan implements [state.State].
func (s NoImage) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, err := connect(ctx, env, defaultTimeout)
	if err != nil {
		return state.Postpone(env, err)
	}
	if s.Images == nil {
		s.Images = []string{s.Name}
	}
	p := new(state.Plan)
	var tags, layers []string
	for _, name := range s.Images {
		if have, err := e.find(ctx, images, name); err != nil {
			return nil, err
		} else if have == nil {
			continue
		}
		if repository, tag := splitTag(name); repository == name {
			tags = append(tags, name+":"+tag)
		} else {
			tags = append(tags, name)
		}
		p.Add("remove the image "+name, func(ctx context.Context) error {
			// Podman's force would remove the containers as well.
			removed, err := e.call(ctx, "DELETE /images/"+name, url.Values{"force": {strconv.FormatBool(s.Force && !e.podman)}}, nil)
			if err != nil {
				return err
			}
			for _, item := range itemsOf(removed) {
				if id := asMap(item).Text("Deleted"); id != "" {
					layers = append(layers, id)
				}
			}
			p.Changes.Update(data.NewMap("Layers", layers, "retcode", 0))
			return nil
		}).Reports("Tags", tags)
	}
	return p, nil
}
