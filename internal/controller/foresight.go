package controller

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller/asked"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
)

// What is past these limits costs a round trip, as it does on a first run.
const (
	maxQuestionGroups = 64
	longestQuestion   = 1 << 10
	maxLikelyFiles    = 256
	largestLikelyFile = 64 << 10
)

// foresight guesses from a host's last run what its templates will ask. One host's questions never go
// to another, since they may hold its pillar. A nil one guesses nothing.
type foresight struct {
	mayAsk func(module.Request) bool
	log    *slog.Logger

	mu      sync.Mutex
	last    asked.Record
	groupOf map[string][]int // for a question, the groups of the last run that hold it and are not yet sent
	sent    map[int]bool

	groups  [][]module.Request // of this run
	inGroup map[string]bool    // nil between groups
	noted   map[string]bool
	sls     string           // a hash of this run's SLS names
	fetched []fileserver.Ref // beyond the bundle
	packed  map[fileserver.Ref]bool
}

// foresee starts the guessing, where there are round trips to save. The function that it returns records this run for the next.
func (h *hostRun) foresee() (save func()) {
	if h.conn == nil || h.compared != nil || h.site.Config.Masterless {
		return func() {}
	}
	last, err := asked.Load(h.site.Config.CachePath("asked"), h.host.ID)
	if err != nil {
		h.site.Log.Warn("nothing is asked ahead: "+err.Error(), "host", h.host.ID)
		return func() {}
	}
	f := &foresight{log: h.site.Log.With("host", h.host.ID), last: last, groupOf: map[string][]int{}, sent: map[int]bool{}, noted: map[string]bool{}}
	f.mayAsk = func(r module.Request) bool {
		return module.Lookup(r.Function).Is(module.Harmless) && !h.site.Plugins.Claims(r.Function)
	}
	for i, group := range last.Questions {
		for _, question := range group {
			key := keyOf(question)
			f.groupOf[key] = append(f.groupOf[key], i)
		}
	}
	h.foresight = f
	return func() {
		h.foresight = nil
		// Asked last, when all of the run's secrets are known.
		isSecret := func(text string) bool { return h.site.Secrets.Hide(text) != text }
		if err := f.record(isSecret).Save(); err != nil {
			h.site.Log.Info("its questions were not saved for the next run: "+err.Error(), "host", h.host.ID)
		}
	}
}

// note records a question that a template has reached.
func (f *foresight) note(key string, question module.Request) {
	if f == nil || len(key) > longestQuestion || !f.mayAsk(question) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inGroup == nil || len(f.inGroup) == module.MaxInOrder {
		f.groups, f.inGroup = append(f.groups, nil), map[string]bool{}
	}
	if !f.inGroup[key] {
		question.Args = arg.List{Positional: data.Clone(data.Tuple(question.Args.Positional)), Keywords: data.Clone(question.Args.Keywords)}
		f.groups[len(f.groups)-1] = append(f.groups[len(f.groups)-1], question)
		f.inGroup[key], f.noted[key] = true, true
	}
}

func (f *foresight) endGroup() {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.inGroup = nil
	}
}

// askedWith returns the other questions of the next group that holds this one.
func (f *foresight) askedWith(key string) []module.Request {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, i := range f.groupOf[key] {
		if !f.sent[i] {
			f.sent[i] = true
			return slices.DeleteFunc(slices.Clone(f.last.Questions[i]), func(r module.Request) bool { return !f.mayAsk(r) || keyOf(r) == key })
		}
	}
	return nil
}

// record returns what this run asked, and those groups of the last that it had nothing to do with, which another job may ask again.
func (f *foresight) record(isSecret func(string) bool) asked.Record {
	f.mu.Lock()
	defer f.mu.Unlock()
	record := f.last
	others := slices.DeleteFunc(record.Questions, func(group []module.Request) bool {
		return slices.ContainsFunc(group, func(r module.Request) bool { return f.noted[keyOf(r)] })
	})
	record.Questions = nil
	for _, group := range slices.Concat(f.groups, others) {
		group = slices.DeleteFunc(group, func(r module.Request) bool { return !isPlain(r.Args, isSecret) })
		if len(group) > 1 && len(record.Questions) < maxQuestionGroups {
			record.Questions = append(record.Questions, group)
		}
	}
	if fetched := slices.DeleteFunc(f.fetched, func(ref fileserver.Ref) bool { return isSecret(ref.Path) }); len(fetched) > 0 {
		if record.FilesFor != f.sls || len(record.Files)+len(fetched) > maxLikelyFiles {
			record.Files = nil
		}
		record.Files, record.FilesFor = slices.Concat(record.Files, fetched), f.sls
	}
	return record
}

// isPlain reports whether arguments hold no secret, and come back from JSON as they are.
func isPlain(args arg.List, isSecret func(string) bool) bool {
	values := slices.Clone(args.Positional)
	for _, value := range args.Keywords.All() {
		values = append(values, value)
	}
	return !slices.ContainsFunc(values, func(value data.Value) bool {
		switch value.(type) {
		case nil, bool:
			return false
		case string, int64:
			return isSecret(data.Str(value))
		}
		return true
	})
}
