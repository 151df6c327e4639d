package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// formatVersion rises only when a field goes or changes its meaning.
const formatVersion = 1

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func encodeJSON(r *Run) ([]byte, error) {
	text, err := jsonio.Dump(r.Document(), jsonio.Style{Multiline: true, Indent: 2, Safe: true})
	return []byte(text + "\n"), err
}

// Document returns what the JSON report holds.
func (r *Run) Document() *data.Map {
	doc := data.NewMap("version", formatVersion, "function", r.Function, "target", r.Target, "test", r.Test,
		"started", r.Started.UTC().Format(timeLayout), "duration", seconds(r.Duration))
	if r.Selection.Set {
		doc.Set("selection", r.Selection.Value)
	}
	if r.User != "" {
		doc.Update(data.NewMap("user", r.User, "controller", r.Controller))
	}
	if r.Shard.Index > 0 {
		doc.Set("shard", data.NewMap("index", r.Shard.Index, "count", r.Shard.Count))
	} else if r.Shard.Count > 0 {
		doc.Set("merged", data.NewMap("count", r.Shard.Count, "missing", r.MissingShards))
	}
	if r.Commits != nil {
		doc.Set("commits", encodeCommits(r.Commits))
	}
	summary, hosts, byStatus := new(data.Map), new(data.Map), r.idsByStatus()
	for _, status := range statuses {
		summary.Set(status, len(byStatus[status]))
	}
	for _, id := range r.ids() {
		hosts.Set(id, r.Hosts[id].Document())
	}
	doc.Set("succeeded", r.Succeeded())
	doc.Set("summary", summary)
	if r.Steps != nil {
		doc.Set("steps", encodeSteps(r.Steps))
	}
	doc.Set("hosts", hosts)
	return doc
}

// Document returns the host's part of the JSON report.
func (h *Host) Document() *data.Map {
	doc := data.NewMap("status", h.Status, "groups", h.Groups, "errors", h.Errors, "duration", seconds(h.Duration), "return", h.Return)
	if len(h.Warnings) > 0 {
		doc.Set("warnings", h.Warnings)
	}
	return doc
}

// HostFrom is the reverse of [Host.Document].
func HostFrom(doc *data.Map) (*Host, error) {
	var f fields
	host := f.host(doc)
	return host, f.fault
}

// Read reads a JSON report. It refuses one of a newer version, whose fields may mean something else.
func Read(path string) (*Run, error) {
	text, err := textenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	value, err := jsonio.Load(path, text)
	if err != nil {
		return nil, err
	}
	doc, _ := value.(*data.Map)
	return FromDocument(path, doc)
}

// FromDocument is the reverse of [Run.Document]. Errors name the path.
func FromDocument(path string, doc *data.Map) (_ *Run, err error) {
	f := fields{path: path}
	version := field[int64](&f, doc, "version")
	if version < 1 {
		return nil, fmt.Errorf("%s is not a JSON report of xssh: it has no version", path)
	} else if version > formatVersion {
		return nil, diag.NewerFormat(path, "report", int(version), formatVersion)
	}
	r := &Run{
		Function: field[string](&f, doc, "function"), Target: field[string](&f, doc, "target"),
		Test: field[bool](&f, doc, "test"), Duration: f.duration(doc), Hosts: map[string]*Host{},
		User: doc.Text("user"), Controller: doc.Text("controller"),
	}
	r.Started, err = time.Parse(time.RFC3339, field[string](&f, doc, "started"))
	f.require(err == nil, doc, "started")
	if doc.Has("selection") {
		r.Selection = arg.Some(field[string](&f, doc, "selection"))
	}
	r.Shard, r.MissingShards = f.shards(doc)
	r.Commits = f.commits(doc)
	if doc.Has("steps") {
		r.Steps, r.StepsFailed = f.steps(doc), !field[bool](&f, doc, "succeeded")
	}
	hosts := field[*data.Map](&f, doc, "hosts")
	for _, id := range hosts.Keys() {
		r.Hosts[data.Str(id)] = f.host(field[*data.Map](&f, hosts, data.Str(id)))
	}
	if f.fault != nil {
		return nil, f.fault
	}
	return r, nil
}

// fields reads a document's fields, and keeps the first fault.
type fields struct {
	path  string
	fault error
}

func (f *fields) require(ok bool, m *data.Map, key string) {
	if !ok && f.fault == nil {
		f.fault = diag.Errorf(diag.Pos{File: f.path, Line: m.Line(key)}, "the report's field '%s' is missing or not valid", key)
	}
}

func field[T any](f *fields, m *data.Map, key string) T {
	value, ok := m.Get(key).(T)
	f.require(ok, m, key)
	return value
}

func (f *fields) duration(m *data.Map) time.Duration {
	if whole, ok := m.Get("duration").(int64); ok { // tools such as jq drop the ".0"
		return time.Duration(whole) * time.Second
	}
	return time.Duration(math.Round(field[float64](f, m, "duration")*1000)) * time.Millisecond
}

func (f *fields) shards(doc *data.Map) (shard Shard, missing []int) {
	const mostShards = 1 << 20
	if doc.Has("shard") {
		m := field[*data.Map](f, doc, "shard")
		index, count := field[int64](f, m, "index"), field[int64](f, m, "count")
		f.require(index >= 1 && index <= count && count <= mostShards, doc, "shard")
		return Shard{int(index), int(count)}, nil
	}
	if !doc.Has("merged") {
		return Shard{}, nil
	}
	m := field[*data.Map](f, doc, "merged")
	items, ok := data.Items(m.Get("missing"))
	f.require(ok, m, "missing")
	for _, item := range items {
		index, ok := item.(int64)
		f.require(ok, m, "missing")
		missing = append(missing, int(index))
	}
	return Shard{Count: int(field[int64](f, m, "count"))}, missing
}

func (f *fields) host(m *data.Map) *Host {
	status := controller.Status(field[string](f, m, "status"))
	f.require(slices.Contains(statuses, status), m, "status")
	return &Host{
		Status: status, Groups: outcome.Texts(m.Get("groups")), Errors: outcome.Texts(m.Get("errors")),
		Warnings: outcome.Texts(m.Get("warnings")),
		Return:   m.Get("return"), Duration: f.duration(m),
	}
}
