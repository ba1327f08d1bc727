package fit

// WithoutStandIns returns a reference whose fits take all their steps on the events.
func (r Reference) WithoutStandIns() *Reference { r.cells = nil; return &r }

// WithoutLeads returns a reference whose fits stay in their first minimum.
func (r Reference) WithoutLeads() *Reference { r.corners, r.twists = nil, nil; return &r }

// HessianProducts returns how many products give the Hessian, or 0 if it has a formula.
func (p *Problem) HessianProducts() int {
	if p.plain().newton {
		return 0
	}
	return p.plain().colouring().colours
}
