package sshconfig

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
)

// Settings is the options that apply to one host.
type Settings struct {
	// Options holds, in the order met, the first value of each key and every value of those that add up.
	Options []Option

	alias       string
	defaultUser string
	final       bool
	finalName   string
	user        string // once it is expanded
}

// Resolve returns the settings for the host that the user calls alias. The
// given options come first, and so beat the files.
func (c *Config) Resolve(ctx context.Context, alias, defaultUser string, given []Option) (*Settings, error) {
	s := &Settings{alias: alias, defaultUser: defaultUser}
	for _, option := range given {
		s.add(option)
	}
	if err := s.apply(ctx, c.files); err != nil {
		return nil, err
	}
	if option, ok := s.Lookup("hostname"); ok {
		if _, err := s.expandHostName(); err != nil {
			return nil, option.Errorf("%w", err)
		}
	}
	name, canonicalized, err := s.canonicalName(ctx, c.resolves)
	if err == nil && (canonicalized || c.wantsFinal) {
		// The files are read a second time, for the name that will be dialled.
		s.finalName, s.final = name, true
		err = s.apply(ctx, c.files)
	}
	if err == nil {
		err = s.expandUser()
	}
	return s, err
}

// expandUser comes last, as in ssh, whose "Match user" sees the name as it is written.
func (s *Settings) expandUser() error {
	option, ok := s.Lookup("user")
	if !ok || option.Literal || !strings.ContainsAny(option.Args[0], "%$") {
		return nil
	}
	tokens := s.Tokens()
	delete(tokens, 'r')
	delete(tokens, 'C')
	// Before version 10, ssh expands nothing here, so a name such as me%corp is in use.
	name := option.Args[0]
	if _, err := tokens.Expand(name); err != nil {
		name = strings.ReplaceAll(name, "%", "%%")
	}
	var err error
	if s.user, err = tokens.expandWithVariables(name); err != nil {
		return option.Errorf("%w", err)
	}
	if s.user == "" {
		return option.Errorf("is empty once its variables are expanded")
	}
	return nil
}

// Lookup returns the option of a lower-case key.
func (s *Settings) Lookup(key string) (Option, bool) {
	if i := slices.IndexFunc(s.Options, func(o Option) bool { return o.Key == key }); i >= 0 {
		return s.Options[i], true
	}
	return Option{}, false
}

// All returns every value of a key that adds up, such as identityfile.
func (s *Settings) All(key string) []Option {
	return slices.DeleteFunc(slices.Clone(s.Options), func(o Option) bool { return o.Key != key })
}

// Text returns the first argument of a key, or fallback.
func (s *Settings) Text(key, fallback string) string {
	if option, ok := s.Lookup(key); ok {
		return option.Args[0]
	}
	return fallback
}

// User returns the name to log in as.
func (s *Settings) User() string { return cmp.Or(s.user, s.Text("user", s.defaultUser)) }

// HostKeyAlias returns the name by which the host's key is known, or fallback.
func (s *Settings) HostKeyAlias(fallback string) string {
	return cmp.Or(strings.ToLower(s.Text("hostkeyalias", "")), fallback)
}

// HostName returns the name or address to connect to.
func (s *Settings) HostName() string {
	name, _ := s.expandHostName() // Resolve reports the error
	return name
}

func (s *Settings) expandHostName() (string, error) {
	if s.final {
		return s.finalName, nil
	}
	name, err := Tokens{'h': s.alias}.Expand(s.Text("hostname", "%h"))
	if strings.Contains(name, ":") {
		return name, err // the zone of an IPv6 address keeps its case
	}
	return strings.ToLower(name), err
}

func (s *Settings) add(option Option) {
	taken := func(o Option) bool { return o.Key == option.Key }
	switch option.Key {
	case "identityfile", "certificatefile", "remoteforward", "localforward", "dynamicforward", "sendenv":
		taken = func(o Option) bool { return o.Key == option.Key && slices.Equal(o.Args, option.Args) }
	case "proxyjump", "proxycommand":
		taken = func(o Option) bool { return o.Key == "proxyjump" || o.Key == "proxycommand" }
	}
	if !slices.ContainsFunc(s.Options, taken) {
		s.Options = append(s.Options, option)
	}
}

func (s *Settings) apply(ctx context.Context, files []file) error {
	name := s.alias
	if s.final {
		name = s.finalName
	}
	for _, f := range files {
		for _, i := range f.candidates(name) {
			applies, err := s.matches(ctx, &f.sections[i], name)
			if err != nil {
				return err
			}
			if !applies {
				continue
			}
			for _, e := range f.sections[i].entries {
				if e.option.Key != "" {
					s.add(e.option)
				} else if err := s.apply(ctx, e.included); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Settings) matches(ctx context.Context, block *section, name string) (bool, error) {
	if block.hosts != nil {
		return MatchList(block.hosts, name), nil
	}
	for _, c := range block.criteria {
		met, err := s.meets(ctx, c)
		if err != nil {
			return false, diag.Errorf(block.pos, "Match %s %w", c.name, err)
		}
		if met == c.negated {
			return false, nil
		}
	}
	return true, nil
}
