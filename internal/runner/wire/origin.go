package wire

// Origin names a state run, and says where it came from. It holds no secret.
type Origin struct {
	ID         string // as Salt writes a job's id: the controller's time in UTC, from the year to the microsecond
	Function   string // such as state.apply
	User       string // who started it, on the controller
	Controller string // that machine's name
	Commit     string // of the tree; empty if it is in no git repository
	Dirty      bool   // the tree differed from the commit
	Remotes    []RemoteSLS
}

// RemoteSLS is an SLS that came from a git remote, and so not from [Origin.Commit].
type RemoteSLS struct {
	Saltenv, SLS   string
	Remote, Commit string // the address has no credentials
}

func (o *Origin) code(c *coder) {
	c.text(&o.ID)
	c.text(&o.Function)
	c.text(&o.User)
	c.text(&o.Controller)
	c.text(&o.Commit)
	c.flag(&o.Dirty)
	each(c, &o.Remotes, func(sls *RemoteSLS) {
		c.text(&sls.Saltenv)
		c.text(&sls.SLS)
		c.text(&sls.Remote)
		c.text(&sls.Commit)
	})
}
