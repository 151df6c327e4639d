package cli

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/roster"
)

// fromSite opens the site as a press of Tab may: it connects to nothing, and decrypts nothing.
func (in invocation) fromSite(ctx context.Context, list func(*site.Site) []string) []string {
	in.flags.opts.Set("no_decrypt", true)
	cfg, _, err := in.loadConfig()
	if err != nil {
		return nil
	}
	s, err := site.New(ctx, cfg, slog.New(slog.DiscardHandler), site.Options{Offline: true})
	if err != nil {
		return nil
	}
	defer s.Close()
	return list(s)
}

func targetNames(ctx context.Context, s *site.Site, groups bool) (names []string) {
	known, _, err := roster.Read(ctx, s)
	if err != nil {
		return nil
	}
	if !groups {
		for _, host := range known.Hosts {
			names = append(names, host.ID)
		}
		return names
	}
	names = slices.Collect(maps.Keys(known.Groups))
	for _, key := range append(s.Config.Opts.Map("nodegroups").Keys(), s.Config.Opts.Map("ssh_list_nodegroups").Keys()...) {
		names = append(names, data.Str(key))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// typedKeyword returns the value of a KEY=VALUE that is on the command line already.
func (in invocation) typedKeyword(key string) (value string) {
	for _, word := range in.flags.words {
		if rest, ok := strings.CutPrefix(word, key+"="); ok {
			value = rest
		}
	}
	return value
}

func (in invocation) typedSaltenv() string { return cmp.Or(in.typedKeyword("saltenv"), "base") }

func (in invocation) slsNames(ctx context.Context, s *site.Site) []string {
	names, _ := fileserver.ListSLS(ctx, s.Files, in.typedSaltenv())
	return slices.DeleteFunc(names, func(name string) bool { return name == "top" })
}

const saltScheme = "salt://"

// saltPaths returns what is in the folder that has been typed.
func (in invocation) saltPaths(ctx context.Context, s *site.Site, typed string) (urls []string) {
	dir := strings.TrimPrefix(typed[:strings.LastIndex(typed, "/")+1], saltScheme)
	entries, _ := s.Files.List(ctx, fileserver.Ref{Saltenv: in.typedSaltenv(), Path: strings.TrimSuffix(dir, "/")})
	for _, entry := range entries {
		if name, below := strings.CutPrefix(entry.Path, dir); below && name != "" && !strings.Contains(name, "/") {
			if entry.Dir {
				name += "/"
			}
			urls = append(urls, saltScheme+dir+name)
		}
	}
	return urls
}

// pillarKeys returns the keys below the path that has been typed. One that has keys of its own is also offered with a colon.
func (in invocation) pillarKeys(ctx context.Context, s *site.Site, typed string) (paths []string) {
	above := typed[:strings.LastIndex(typed, ":")+1]
	for _, pillar := range in.askOffline(ctx, s, "pillar.items") {
		for step := range strings.FieldsFuncSeq(above, func(r rune) bool { return r == ':' }) {
			pillar = pillar.Map(step)
		}
		for key, value := range pillar.All() {
			paths = append(paths, above+data.Str(key))
			if inner, _ := value.(*data.Map); inner.Len() > 0 {
				paths = append(paths, above+data.Str(key)+":")
			}
		}
	}
	return paths
}

// writtenID matches an id that no template has a part in.
var writtenID = regexp.MustCompile(`(?m)^['"]?([\w/~][^{}:#'"\n]*?)['"]?:(?:\s|$)`)

// stateIDs returns the ids of the highstate. The id is typed before its SLS, which may be any, so it adds those that stand in the text of each.
func (in invocation) stateIDs(ctx context.Context, s *site.Site) (ids []string) {
	for _, high := range in.askOffline(ctx, s, "state.show_highstate") {
		for _, id := range high.Keys() {
			ids = append(ids, data.Str(id))
		}
	}
	entries, _ := s.Files.List(ctx, fileserver.Ref{Saltenv: in.typedSaltenv()})
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Path, ".sls") || entry.Path == "top.sls" || ctx.Err() != nil {
			continue
		}
		text, _ := fileserver.ReadText(ctx, s.Files, fileserver.Ref{Saltenv: in.typedSaltenv(), Path: entry.Path})
		for _, found := range writtenID.FindAllStringSubmatch(text, -1) {
			ids = append(ids, found[1])
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		return slices.Contains([]string{"include", "exclude", "extend"}, id) || strings.HasPrefix(id, "__")
	})
}

// askOffline returns the maps that a function gives for a few of the targeted hosts.
func (in invocation) askOffline(ctx context.Context, s *site.Site, function string) []*data.Map {
	const mostHosts = 8
	c, err := controller.New(ctx, s, controller.Options{})
	if err != nil {
		return nil
	}
	defer c.Close()
	job := controller.Job{Function: function, Args: arg.List{Keywords: new(data.Map)}, Offline: true}
	for _, key := range []string{"saltenv", "pillarenv"} {
		if value := in.typedKeyword(key); value != "" {
			job.Args.Keywords.Set(key, value)
		}
	}
	if !in.flags.local {
		if job.Target, err = in.target(in.flags.words[0]); err != nil {
			return nil
		}
		hosts, err := roster.Match(c.Roster, job.Target)
		if err != nil || len(hosts) == 0 {
			return nil
		}
		job.Hosts = hosts[:min(len(hosts), mostHosts)]
	}
	var heard answers
	_, _ = c.Run(ctx, job, &heard) // a job that fails has no candidates
	return heard.maps
}

// answers is the controller.Observer that only keeps the results that are maps.
type answers struct {
	mu   sync.Mutex
	maps []*data.Map
}

func (*answers) Start(int) error             { return nil }
func (*answers) Step(string, string)         {}
func (*answers) State(string, outcome.Event) {}

func (a *answers) Done(result controller.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if m, ok := result.Value.(*data.Map); ok && !result.Failed() {
		a.maps = append(a.maps, m)
	}
}
