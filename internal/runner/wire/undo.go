package wire

import "time"

// Undo is what an [Apply] has to do with rollback. The zero value saves nothing.
type Undo struct {
	Save    bool  // keep what the run replaces
	MaxSize int64 // of all that is kept
	OnFail  bool  // roll back if a state fails
	// LoginWait, unless it is 0, has the runner send a [Login] after the run, and roll back without a good answer in that time.
	LoginWait time.Duration

	// Rollback asks for no states, but to take back the run with the id Run, or else the last.
	Rollback bool
	Run      string
	Force    bool
}

func (u *Undo) code(c *coder) {
	c.flag(&u.Save)
	number(c, &u.MaxSize)
	c.flag(&u.OnFail)
	number(c, &u.LoginWait)
	c.flag(&u.Rollback)
	c.text(&u.Run)
	c.flag(&u.Force)
}

// Login asks the controller to log in to this host afresh. Its Done has the faults, if that fails.
type Login struct{}

func (*Login) code(*coder) {}
