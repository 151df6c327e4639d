package session

// Handle lets a public type hold a Session that only this module can take out again.
type Handle struct{ session *Session }

// Handle returns the session's.
func (s *Session) Handle() Handle { return Handle{s} }

func (h Handle) open() *Session { return h.session }

// Of returns the session of a value that embeds a Handle.
func Of(holder interface{ open() *Session }) *Session { return holder.open() }
