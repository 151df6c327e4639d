package alternatives

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("alternatives.install", Install{})
	state.Register("alternatives.remove", Remove{})
	state.Register("alternatives.set", Set{})
	state.Register("alternatives.auto", Auto{})
}

// Install registers an alternative. One that is already registered gets the priority, and keeps its slave links.
type Install struct{ offer }

// Plan implements [state.State].
func (s Install) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	if _, registered := status.Priorities[s.Path]; registered {
		return s.planRegistered(ctx, env, status)
	}
	p := new(state.Plan)
	if _, err := os.Stat(s.Path); err != nil && env.Grains.Text("os_family") == "Debian" {
		return state.Postpone(env, err)
	}
	p.Add(fmt.Sprintf("register %s for %s", s.Path, s.Name), func(ctx context.Context) error {
		_, err := addChoice(ctx, env, s.offer)
		return err
	}).Reports("name", s.Name).Reports("link", s.Link).Reports("path", s.Path).Reports("priority", s.Priority)
	return p, nil
}

// planRegistered is for an alternative that the group has already.
func (s Install) planRegistered(ctx context.Context, env *module.Env, status Status) (*state.Plan, error) {
	link := cmp.Or(status.Link, s.Link)
	// Two paths may be one link, as where /bin leads to /usr/bin.
	if target, _ := os.Readlink(s.Link); link != s.Link && target != "/etc/alternatives/"+s.Name {
		return nil, fmt.Errorf("the link of %s is %s, not %s: other programs may use it, so it is not moved", s.Name, link, s.Link)
	}
	p := new(state.Plan)
	if status.Priorities[s.Path] == s.Priority {
		return p, nil
	}
	printed, err := display(ctx, env, s.group)
	if err != nil {
		return nil, err
	}
	slaves, ok := slaveOptions(printed, s.Path)
	if !ok {
		return nil, fmt.Errorf("%s has the priority %d, and registering it again would lose its family or slave links: give that priority, or choose it with alternatives.set", s.Path, status.Priorities[s.Path])
	}
	p.Add(fmt.Sprintf("give %s the priority %d", s.Path, s.Priority), func(ctx context.Context) error {
		_, err := s.change(ctx, env, s.offer, append([]string{"--install", link, s.Name, s.Path, strconv.Itoa(s.Priority)}, slaves...)...)
		return err
	}).Reports("priority", s.Priority)
	return p, nil
}

// slaveOptions returns what registers an alternative's slave links again, without which the tool drops them.
// It returns false if --display does not tell enough, as Red Hat's does not.
func slaveOptions(printed, path string) (options []string, ok bool) {
	links, current := map[string]string{}, ""
	for line := range strings.SplitSeq(printed, "\n") {
		if at := strings.LastIndex(line, " - "); at > 0 && line[0] == '/' {
			if current = line[:at]; current == path && strings.HasPrefix(line[at:], " - family ") {
				return nil, false
			}
		}
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(words) < 3 || words[0] != "slave" && words[0] != "follower" {
			continue
		}
		switch name := strings.TrimSuffix(words[1], ":"); {
		case current == "":
			links[name] = strings.TrimPrefix(words[2], "is ")
		case current != path || words[2] == "(null)":
		case links[name] == "":
			return nil, false
		default:
			options = append(options, "--slave", links[name], name, words[2])
		}
	}
	return options, true
}

// Remove withdraws an alternative.
type Remove struct{ choice }

// Plan implements [state.State].
func (s Remove) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if _, registered := status.Priorities[s.Path]; registered {
		p.Add(fmt.Sprintf("withdraw %s for %s", s.Path, s.Name), func(ctx context.Context) error {
			if _, err := removeChoice(ctx, env, s.choice); err != nil {
				return err
			}
			current, err := s.Current(env)
			p.Changes.Set("path", current)
			return err
		})
	}
	return p, nil
}

// Set chooses an alternative, whatever its priority.
type Set struct{ choice }

// Plan implements [state.State].
func (s Set) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	if current, err := s.Current(env); err != nil || current == s.Path {
		return p, err
	}
	status, err := s.Status(ctx)
	if _, registered := status.Priorities[s.Path]; err == nil && !registered {
		err = state.Lacks("%s is not an alternative for %s", s.Path, s.Name)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	p.Add(fmt.Sprintf("choose %s for %s", s.Path, s.Name), func(ctx context.Context) error {
		_, err := setChoice(ctx, env, s.choice)
		return err
	}).Reports("path", s.Path)
	return p, nil
}

// Auto lets priority choose the alternative.
type Auto struct{ group }

// Plan implements [state.State].
func (s Auto) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	status, err := s.Status(ctx)
	if err == nil && len(status.Priorities) == 0 {
		err = state.Lacks("there are no alternatives for %s", s.Name)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if !status.Auto {
		p.Add("put "+s.Name+" in automatic mode", func(ctx context.Context) error {
			printed, err := autoChoice(ctx, env, s.group)
			if err == nil {
				p.Changes.Set("result", printed)
			}
			return err
		})
	}
	return p, nil
}
