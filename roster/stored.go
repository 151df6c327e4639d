package roster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/external/decrypt" // for an sdb profile with gpg: True
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/site/stores"
)

// This file looks up the fields that are sdb:// addresses. A store that fails, fails only the hosts that need it.

// passwordFields are looked up when a host is connected to, so that a run reads those of its targets alone.
var passwordFields = []string{"passwd", "priv_passwd"}

// hostsOwnFields are sent to the host, or decide what it gets. All others only say how to reach it.
var hostsOwnFields = []string{"grains", "minion_opts", "mine_functions", "groups"}

// prefetch reads the addresses of all hosts at once. The stores remember the answers, and the failures.
func (b *builder) prefetch(ctx context.Context, listings []*listing) {
	var readers errgroup.Group
	readers.SetLimit(16)
	for _, l := range listings {
		for _, e := range l.hosts {
			for _, f := range e.fields {
				if stores.Mentioned(f.value) && !slices.Contains(passwordFields, f.name) {
					readers.Go(func() error {
						_, err := b.site.Stores.Resolve(ctx, nil, f.value)
						return err
					})
				}
			}
		}
	}
	_ = readers.Wait() // each host reports its own
}

// lookUp returns a host's fields with their addresses looked up, less those that it has noted in d as postponed or failed.
func (b *builder) lookUp(ctx context.Context, d *draft, fields []field) []field {
	if !slices.ContainsFunc(fields, func(f field) bool { return stores.Mentioned(f.value) }) {
		return fields
	}
	fields = slices.Clone(fields)
	for i, f := range fields {
		_, known := setters[f.name]
		if replaced := slices.ContainsFunc(fields[i+1:], func(later field) bool { return later.name == f.name }); replaced || !known || !stores.Mentioned(f.value) {
			continue
		}
		fields[i].value = nil
		if slices.Contains(passwordFields, f.name) {
			d.storedPasswords = append(d.storedPasswords, f)
			continue
		}
		secrets, own := b.site.Secrets, slices.Contains(hostsOwnFields, f.name)
		if own {
			secrets = secrets.For(d.ID)
		}
		switch value, err := b.site.Stores.Resolve(ctx, secrets, f.value); {
		case f.name == "groups":
			b.check(d.ID, f, errors.New("cannot come from sdb://, since a target could then miss a host"))
		case err != nil:
			d.Err, d.Partial = errors.Join(d.Err, f.at.errorf("%s of the host %q: %w", f.name, d.ID, err)), d.Partial || own
		case !own && placeholder.In(data.Repr(value)):
			d.loginErr = f.at.errorf("%s of the host %q is in a store that --no-decrypt does not read: add --offline", f.name, d.ID)
		default:
			fields[i].value, d.stored = value, append(d.stored, f.name)
		}
	}
	return fields
}

// withPasswords returns the host's fields with its passwords looked up.
func (h *Host) withPasswords(ctx context.Context) (*hostFields, error) {
	if err := errors.Join(h.fields.Err, h.fields.loginErr); err != nil {
		return nil, err
	}
	d := draft{hostFields: *h.fields}
	for _, f := range h.fields.storedPasswords {
		value, err := h.roster.site.Stores.Credential(ctx, f.value)
		if number, ok := value.(int64); ok {
			value = fmt.Sprint(number)
		}
		if err == nil {
			err = setters[f.name](&d, value)
		}
		if err != nil {
			return nil, f.at.errorf("%s of the host %q: %w", f.name, h.fields.ID, err)
		}
	}
	if placeholder.Is(d.Password) || placeholder.Is(d.KeyPassphrase) { // of a roster that is encrypted itself
		return nil, fmt.Errorf("--no-decrypt has left a password of the host %q encrypted: add --offline", d.ID)
	}
	return &d.hostFields, nil
}

// dropStoreSettings keeps from a host what says how to read a store.
func (b *builder) dropStoreSettings(minionOpts *data.Map) {
	for _, key := range minionOpts.Keys() {
		if name := data.Str(key); stores.IsSetting(name, minionOpts.Get(key)) {
			if minionOpts.Delete(key); !b.reported["minion_opts "+name] {
				b.reported["minion_opts "+name] = true
				b.site.Log.Warn(name + " has no effect in minion_opts, since stores are read on the controller: move it to the master config")
			}
		}
	}
}
