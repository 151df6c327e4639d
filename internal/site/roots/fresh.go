package roots

// Fresh returns the same roots with nothing read yet.
func (r *Roots) Fresh() *Roots {
	return &Roots{envs: r.envs, folders: r.folders, options: r.options, ignored: r.ignored, never: r.never}
}
