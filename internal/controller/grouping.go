package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/roster"
)

// Grouping makes a batch of the hosts that share a grain's value.
type Grouping struct {
	Grain string   // its keys, joined by colons
	Order []string // the values that go first
}

// ParseGrouping reads "GRAIN" or "GRAIN:a,b,c". Only the grains can tell whether "a:b" is a nested grain or an order of one value.
func ParseGrouping(text string) (Grouping, error) {
	g := Grouping{Grain: text}
	if comma := strings.Index(text, ","); comma >= 0 {
		colon := strings.LastIndex(text[:comma], ":")
		g.Grain = text[:max(0, colon)]
		for value := range strings.SplitSeq(strings.TrimSuffix(text[colon+1:], ","), ",") {
			if value = strings.TrimSpace(value); value == "" || slices.Contains(g.Order, value) {
				return g, fmt.Errorf("the order in %q has an empty value, or one value twice", text)
			}
			g.Order = append(g.Order, value)
		}
	}
	if slices.Contains(strings.Split(g.Grain, ":"), "") {
		return g, fmt.Errorf("%q is not GRAIN or GRAIN:a,b,c", text)
	}
	return g, nil
}

// placement is where a host's grains put it.
type placement struct {
	value string
	items []string // the value, or those in it if it is a list
	order []string
}

func (g Grouping) place(grains *data.Map) (placement, bool) {
	value, ok := nested.Get(grains, g.Grain, ":")
	if colon := strings.LastIndex(g.Grain, ":"); !ok && colon >= 0 && g.Order == nil {
		value, ok = nested.Get(grains, g.Grain[:colon], ":")
		_, isMap := value.(*data.Map)
		ok, g.Order = ok && !isMap, []string{g.Grain[colon+1:]}
	}
	p := placement{value: data.Str(value), order: g.Order}
	items, isList := data.Items(value)
	if !isList {
		items = []data.Value{value}
	}
	for _, item := range items {
		p.items = append(p.items, data.Str(item))
	}
	// A host with several values goes with the earliest in the order.
	if i := slices.IndexFunc(g.Order, func(named string) bool { return slices.Contains(p.items, named) }); i >= 0 {
		p.value = g.Order[i]
	}
	return p, ok
}

// groups returns the targets by their grain: the values of the order, then the others by their first id.
// A host without the grain could belong to any of them, so it runs alone, at the end.
func (r *jobRun) groups(ctx context.Context) ([][]*roster.Host, error) {
	by := r.job.Rollout.BatchBy
	if by.Grain == "" {
		return [][]*roster.Host{r.targets}, nil
	}
	var places sync.Map
	r.forEach(r.targets, func(host *roster.Host) {
		if p, ok := r.placeOf(ctx, host); ok {
			places.Store(host, p)
		}
	})
	var order, others, seen []string
	var groups, strays [][]*roster.Host
	members := map[string][]*roster.Host{}
	for _, host := range r.targets {
		stored, _ := places.Load(host)
		p, ok := stored.(placement)
		if !ok {
			r.site.Log.Warn("its grain "+by.Grain+" is unknown, so it runs in a batch of its own, after the others", "host", host.ID)
			strays = append(strays, []*roster.Host{host})
			continue
		}
		if members[p.value] == nil && !slices.Contains(p.order, p.value) {
			others = append(others, p.value)
		}
		if p.order != nil {
			order = p.order
		}
		members[p.value], seen = append(members[p.value], host), append(seen, p.items...)
	}
	for _, value := range slices.Concat(order, others) {
		groups = append(groups, members[value])
	}
	return append(groups, strays...), r.checkOrder(order, seen)
}

// checkOrder refuses a mistyped value, whose hosts would run last.
func (r *jobRun) checkOrder(order, seen []string) error {
	var errs []error
	unnamed := slices.DeleteFunc(slices.Clone(seen), func(value string) bool { return slices.Contains(order, value) })
	for _, value := range order {
		if slices.Contains(seen, value) || len(unnamed) == 0 {
			continue
		}
		// Values that differ in a number, as rack1 and rack2 do, are alike on purpose.
		if meant := diag.Slip(value, unnamed); meant != "" && withoutDigits(meant) != withoutDigits(value) {
			errs = append(errs, fmt.Errorf("--batch-by: no target has the value %q (did you mean %q?)", value, meant))
		} else {
			r.site.Log.Warn(fmt.Sprintf("--batch-by: no target has the value %q", value))
		}
	}
	return errors.Join(errs...)
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}

// placeOf asks the host only if the roster does not say.
func (r *jobRun) placeOf(ctx context.Context, host *roster.Host) (placement, bool) {
	by := r.job.Rollout.BatchBy
	if p, ok := by.place(host.Grains()); ok {
		return p, true
	}
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	h := r.newHostRun(host)
	defer h.disconnect()
	target, err := h.connect(ctx)
	if err != nil {
		return placement{}, false
	}
	return by.place(target.Grains)
}
