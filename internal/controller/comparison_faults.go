package controller

import (
	"errors"

	"github.com/xssh/xssh/internal/controller/snapshot"
	"github.com/xssh/xssh/internal/format/jinja"
)

// weighFaults returns the faults that are new, and any of syntax. One that the commit had too is no news, and one that is gone is a difference.
func (c *comparison) weighFaults(d *hostDiff, before, after []error) error {
	if mended := c.notIn(c.faultSet(after), before); mended != nil {
		if d.Differs = true; d.status != statusJoined {
			d.status = statusDiffers
		}
		c.noteFaults(d, c.revision+" has faults that are mended in the work tree", mended)
	}
	known := c.faultSet(before)
	var failing, shared []error
	for _, err := range after {
		if known[c.faultOf(err)] && !jinja.IsSyntaxError(err) {
			shared = append(shared, err)
		} else {
			failing = append(failing, err)
		}
	}
	for _, err := range shared {
		c.noteFaults(d, "a fault on both sides", []error{err})
	}
	return errors.Join(failing...)
}

func (c *comparison) faultOf(err error) string {
	return snapshot.Fault(c.checkout.Restore(err.Error()))
}

func (c *comparison) faultSet(errs []error) map[string]bool {
	set := map[string]bool{}
	for _, err := range errs {
		set[c.faultOf(err)] = true
	}
	return set
}

func (c *comparison) notIn(set map[string]bool, errs []error) (others []error) {
	for _, err := range errs {
		if !set[c.faultOf(err)] {
			others = append(others, err)
		}
	}
	return others
}

func (c *comparison) noteFaults(d *hostDiff, title string, errs []error) {
	d.Note(title, c.checkout.Restore(snapshot.Quoted(c.now.messages(errors.Join(errs...))...)))
}
