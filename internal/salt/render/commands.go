package render

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/module"
)

// commandQueue is commands that a template has reached, and whose output it only prints or drops. They go to
// the host in one message, before the template calls or imports anything else, and at its end at the latest.
type commandQueue struct {
	requests []module.Request
	sent     bool
	values   []data.Value
	err      error // of the request after the last value
}

func (h *host) mayQueue(c *jinja.Call, function string, args arg.List) bool {
	return h.env.HostInOrder != nil && c.MayWait() && module.Lookup(function).Is(module.RunsCommand) &&
		!h.env.Claimed(function) && !h.env.TakenOver(function, args)
}

func (h *host) enqueue(c *jinja.Call, function string, args arg.List) jinja.Later {
	if h.queue == nil || h.queue.sent || len(h.queue.requests) == module.MaxInOrder {
		c.Settle()
		h.queue = new(commandQueue)
	}
	ctx, queue, place := c.Context(), h.queue, len(h.queue.requests)
	// The template may change a map or list that it has passed.
	own := arg.List{Positional: data.Clone(data.Tuple(args.Positional)), Keywords: data.Clone(args.Keywords)}
	queue.requests = append(queue.requests, module.Request{Function: function, Args: own})
	return func() (data.Value, error) {
		if !queue.sent {
			queue.sent = true
			queue.values, queue.err = h.env.HostInOrder(ctx, queue.requests)
		}
		if place >= len(queue.values) {
			return nil, queue.err
		}
		return queue.values[place], nil
	}
}
