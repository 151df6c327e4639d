package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

// builder turns fields into hosts, and gathers the faults.
type builder struct {
	site               *site.Site
	settings, defaults []field
	grains, minionOpts *data.Map
	timeout            float64

	faults   []error
	reported map[string]bool
}

// host takes fields with the weakest first. A later one replaces an earlier one whole, even with null.
func (b *builder) host(ctx context.Context, id string, fields []field) *hostFields {
	d := draft{hostFields: hostFields{ID: id}, keepalive: true}
	fields = b.lookUp(ctx, &d, fields)
	for i, f := range fields {
		set, known := setters[f.name]
		switch {
		case !known:
			b.reportUnknown(f)
		case slices.ContainsFunc(fields[i+1:], func(later field) bool { return later.name == f.name }):
		default:
			b.check(id, f, set(&d, f.value))
			if f.name == "minion_opts" {
				b.checkKeys(f.at, d.MinionOpts)
			}
			if f.name == "winrm" && d.windows {
				b.check(id, f, errors.New("is not supported by xssh"))
			}
		}
	}
	h := d.hostFields
	h.Address = cmp.Or(h.Address, id)
	h.showTimeout, h.Timeout = h.Timeout != 0, cmp.Or(h.Timeout, b.timeout)
	h.SSHOptions = append(d.keepaliveOptions(), h.SSHOptions...)
	h.Grains, h.MinionOpts = over(b.grains, h.Grains), over(b.minionOpts, h.MinionOpts)
	b.dropStoreSettings(h.MinionOpts)
	return &h
}

func (d *draft) keepaliveOptions() []string {
	if !d.keepalive {
		return []string{"ServerAliveInterval=0"}
	}
	var options []string
	if d.keepaliveInterval > 0 {
		options = append(options, "ServerAliveInterval="+strconv.Itoa(d.keepaliveInterval))
	}
	if d.keepaliveCount > 0 {
		options = append(options, "ServerAliveCountMax="+strconv.Itoa(d.keepaliveCount))
	}
	return options
}

func over(below, above *data.Map) *data.Map {
	m := data.Clone(below.Copy())
	m.Update(above)
	return m
}

func (b *builder) reportUnknown(f field) {
	if meant := diag.Slip(f.name, slices.Collect(maps.Keys(setters))); meant != "" {
		b.fail(f.at, f.name, "%w", diag.Misspelt("roster field", f.name, meant))
		return
	}
	if !b.reported[f.name] {
		b.reported[f.name] = true
		suggestion := diag.Suggest(f.name, slices.Collect(maps.Keys(setters)))
		b.site.Log.Warn(f.at.errorf("the roster field %q is unknown and has no effect%s", f.name, suggestion).Error())
	}
}

// checkKeys finds the slips in a map of settings for the host.
func (b *builder) checkKeys(at place, opts *data.Map) {
	for _, key := range opts.Keys() {
		if err := config.CheckKey(data.Str(key)); err != nil {
			b.fail(at, data.Str(key), "%w", err)
		}
	}
}

func (b *builder) check(id string, f field, err error) {
	switch {
	case err == nil:
	case f.setting != "":
		b.fail(f.at, f.setting, "%s %w", f.setting, err)
	default:
		b.fail(f.at, f.name+err.Error(), "%s of the host %q %w", f.name, id, err)
	}
}

// fail records a fault, unless one of the same kind at that place is known, as when a loop makes many hosts.
func (b *builder) fail(at place, kind, format string, args ...any) {
	key := at.pos().String() + " " + kind
	if kind == "" || !b.reported[key] {
		b.reported[key] = true
		b.faults = append(b.faults, at.errorf(format, args...))
	}
}

func (b *builder) err() error {
	const mostShown = 20
	if more := len(b.faults) - mostShown; more > 1 {
		return errors.Join(append(b.faults[:mostShown:mostShown], fmt.Errorf("and %d more faults in the roster", more))...)
	}
	return errors.Join(b.faults...)
}
