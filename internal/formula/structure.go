package formula

import "slices"

// Uses reports whether the formula mentions any of the variables.
func (f *Formula) Uses(names ...string) bool { return f.root.degree(f.among(names)) > 0 }

// Affine reports whether the formula, as written, is a + b·name + c·other… with a, b and c free of all the names.
func (f *Formula) Affine(names ...string) bool { return f.root.degree(f.among(names)) <= 1 }

// Yields reports whether the variable is the whole formula or a whole branch of
// it, as copper is in "x < 1 ? copper : 2*steel".
func (f *Formula) Yields(name string) bool {
	return f.root.yields(slices.Index(f.variables, name))
}

// Couples reports whether a formula that is affine in the names multiplies any of them by something that uses the others.
func (f *Formula) Couples(names, others []string) bool {
	return f.root.couples(f.among(names), f.among(others))
}

func (f *Formula) among(names []string) func(index int) bool {
	return func(index int) bool { return slices.Contains(names, f.variables[index]) }
}

// degree is 0 for a term free of the chosen variables, 1 for one affine in them, and otherwise more.
func (t *term) degree(chosen func(index int) bool) int {
	if t == nil || t.kind == constant || t.kind == variable && !chosen(t.index) {
		return 0
	}
	a, b := t.a.degree(chosen), t.b.degree(chosen)
	switch t.kind {
	case variable:
		return 1
	case sum, difference:
		return max(a, b)
	case product:
		return min(a+b, 2)
	case quotient:
		return min(a+2*b, 2)
	case choice:
		return min(2*a+max(b, t.c.degree(chosen)), 2)
	}
	return min(2*(a+b), 2)
}

func (t *term) couples(chosen, others func(index int) bool) bool {
	if t == nil || t.degree(chosen) == 0 {
		return false
	}
	switch t.kind {
	case product, quotient:
		factor := t.a
		if t.a.degree(chosen) > 0 {
			factor = t.b
		}
		if factor.degree(others) > 0 {
			return true
		}
	case choice:
		if t.a.degree(others) > 0 {
			return true
		}
	}
	return t.a.couples(chosen, others) || t.b.couples(chosen, others) || t.c.couples(chosen, others)
}

func (t *term) yields(index int) bool {
	if t.kind == choice {
		return t.b.yields(index) || t.c.yields(index)
	}
	return t.kind == variable && t.index == index
}

// Separate takes out the largest parts that use some of the moving variables and none of the local ones, as
// sin(t) is in x·sin(t). In the formula that it returns, each part is the variable that name gives it, which
// is added after the others if it is new. Calls that share their names must share the list of variables that they grow.
func (f *Formula) Separate(moving, local []string, variables *[]string, name func(part *Formula) string) *Formula {
	moves, stays := f.among(moving), f.among(local)
	var separate func(t *term) *term
	separate = func(t *term) *term {
		switch {
		case t.degree(moves) == 0:
			return t
		case t.degree(stays) > 0:
			rest := *t
			rest.a, rest.b, rest.c = separate(t.a), separate(t.b), separate(t.c)
			return &rest
		}
		part := name(&Formula{root: t, variables: f.variables, terms: f.terms})
		if !slices.Contains(*variables, part) {
			*variables = append(*variables, part)
		}
		return &term{kind: variable, index: slices.Index(*variables, part)}
	}
	root := separate(f.root)
	return &Formula{root: root, variables: slices.Clone(*variables), terms: f.terms}
}

// Same reports whether two formulas in the same variables are written alike.
func (f *Formula) Same(other *Formula) bool { return f.root.same(other.root) }

func (t *term) same(other *term) bool {
	if t == nil || other == nil || t == other {
		return t == other
	}
	return t.kind == other.kind && t.value == other.value && t.index == other.index && t.name == other.name &&
		t.a.same(other.a) && t.b.same(other.b) && t.c.same(other.c)
}

// HasFactor reports whether the formula, or a whole branch of it, is multiplied or divided by the variable.
func (f *Formula) HasFactor(name string) bool {
	return f.root.hasFactor(slices.Index(f.variables, name))
}

func (t *term) hasFactor(index int) bool {
	switch t.kind {
	case choice:
		return t.b.hasFactor(index) || t.c.hasFactor(index)
	case product, quotient:
		return t.a.hasFactor(index) || t.b.hasFactor(index)
	}
	return t.kind == variable && t.index == index
}
