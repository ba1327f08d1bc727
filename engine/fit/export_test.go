package fit

// WithoutStandIns returns a reference whose fits take all their steps on the events.
func (r Reference) WithoutStandIns() *Reference { r.cells = nil; return &r }
