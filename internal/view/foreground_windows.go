package view

// InBackground is false, since a console has no jobs.
func (Screen) InBackground() bool { return false }
