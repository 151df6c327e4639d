package jinja

import (
	"cmp"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// undefined is the value of a name, attribute or item that is not there. Its
// message is put together only if it is used, as most are merely tested.
type undefined struct {
	lenient bool

	format string // if set, the message
	args   []any

	key   Value
	scope *scope // if set, key is a variable
	run   *run
	owner Value
	where expr
}

func (u *undefined) Repr() string { return "Undefined" }

func (r *run) undefinedf(format string, args ...any) Value {
	return &undefined{lenient: r.AllowUndefined, format: format, args: args}
}

func (r *run) missing(owner, key Value, where expr) Value {
	if name, isName := key.(string); isName && r.Missing != nil {
		if supplied, ok := r.Missing(plain(owner), name); ok {
			return supplied
		}
	}
	return &undefined{lenient: r.AllowUndefined, key: key, run: r, owner: owner, where: where}
}

func (u *undefined) fail() {
	name, isName := u.key.(string)
	switch {
	case u.format != "":
		failf(u.format, u.args...)
	case u.scope != nil:
		failf("%q is not defined%s", name, diag.Suggest(name, u.run.visibleNames(u.scope)))
	}
	owner, key, kind := cmp.Or(spelling(u.where), typeName(u.owner)), fmt.Sprintf("%q", name), "attribute"
	if !isName {
		key, kind = u.run.repr(u.key), "item"
	}
	known := methodNames(u.owner)
	switch t := u.owner.(type) {
	case *module:
		failf("%s does not export %s%s", t.name, key, diag.Suggest(name, t.Names()))
	case Object:
		kind, known = "member", t.Names()
	case *data.Map:
		kind, known = "key", append(keyNames(t), known...)
	default:
		if owner != typeName(t) {
			owner += ", which is " + typeName(t) + ","
		}
	}
	hint := diag.Suggest(name, known)
	if hinter, ok := u.owner.(Hinter); ok {
		hint += hinter.Hint()
	}
	failf("%s has no %s %s%s", owner, kind, key, hint)
}

// Hinter is an [Object] with words to add to the error for a member that it lacks.
type Hinter interface{ Hint() string }

// defined returns v, unless it is undefined.
func defined(v Value) Value {
	if u, ok := v.(*undefined); ok {
		u.fail()
	}
	return v
}

// isBlank reports whether v is an undefined that acts as empty. A strict one ends the render.
func isBlank(v Value) bool {
	u, ok := v.(*undefined)
	if ok && !u.lenient {
		u.fail()
	}
	return ok
}

// IsUndefined reports whether v stands for something that is not there.
func IsUndefined(v Value) bool {
	_, ok := v.(*undefined)
	return ok
}
