package site

// WithFreshFiles returns a copy of the site that has read none of its states, files or pillar yet.
func (s *Site) WithFreshFiles() *Site {
	derived := s.WithFreshPillar()
	derived.Files = s.Files.Fresh()
	derived.HostFiles = derived.withoutPrivateFiles()
	return derived
}
