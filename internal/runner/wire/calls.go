package wire

// Calls runs functions one after another, for one round trip. Each has an Answer, and the first fault ends them.
type Calls struct {
	Calls []Call
	// Guessing says that only the first is needed. The others only read, and may be passed over or left out.
	Guessing bool
}

func (m *Calls) code(c *coder) {
	each(c, &m.Calls, func(call *Call) { call.code(c) })
	c.flag(&m.Guessing)
}

// Answer is the result of one of [Calls]. That of a guess which was passed over is Failed.
type Answer struct{ Done }
