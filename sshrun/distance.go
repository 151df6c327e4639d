package sshrun

import (
	"context"
	"time"
)

// IsFar reports whether distance, and not the load at either end, makes a round trip to the host take at least that long.
// It may take several round trips to tell.
func (c *Conn) IsFar(ctx context.Context, least time.Duration) bool {
	return isFar(networkDelay(c.link.Conn), least, func() (time.Duration, error) {
		return await(ctx, func() (time.Duration, error) {
			began := time.Now()
			_, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil)
			return time.Since(began), err
		})
	})
}

// isFar takes the network's delay, or 0 if that is unknown. A short one proves nothing, since the socket may end at
// a tunnel, so then the server is asked: distance gives the same delay each time, and load does not.
func isFar(network, least time.Duration, roundTrip func() (time.Duration, error)) bool {
	if network >= least {
		return true
	}
	const mostTries, enoughRepeats, alike = 6, 2, 10 // within a tenth
	var quickest time.Duration
	repeats := 0
	for try := range mostTries {
		switch took, err := roundTrip(); {
		case err != nil || took < least:
			return false
		case (took - quickest).Abs() < quickest/alike:
			if repeats++; repeats == enoughRepeats {
				return true
			}
		case try == 0 || took < quickest:
			quickest, repeats = took, 0
		}
	}
	return network == 0
}
