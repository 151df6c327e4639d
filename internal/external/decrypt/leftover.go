package decrypt

import (
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/module"
)

// Leftover is a message that no renderer has decrypted.
type Leftover struct {
	Path     []string // the keys and list positions that lead to it
	Renderer string
	Message  string // without its white space
}

// Remedy says how to have the message decrypted.
func (l Leftover) Remedy() string {
	if l.Renderer == sopsName {
		return "make its file a pillar SLS of its own, just as sops wrote it"
	}
	return "start its file with #!jinja|yaml|" + l.Renderer
}

// Leftovers returns the messages in v, less those that a renderer has decrypted
// in env, as happens when an SLS file prints one from the pillar.
func Leftovers(env *module.Env, v data.Value) (found []Leftover) {
	const deepest = 200 // a template can put a value inside itself
	var walk func(v data.Value, depth int) bool
	// The path of a message is filled in on the way back, since nearly every walk finds none.
	within := func(step, inner data.Value, depth int) bool {
		before := len(found)
		ok := walk(inner, depth+1)
		for i := before; i < len(found); i++ {
			found[i].Path = slices.Insert(found[i].Path, 0, data.Str(step))
		}
		return ok
	}
	walk = func(v data.Value, depth int) bool {
		ok := depth < deepest
		switch t := v.(type) {
		case string:
			if renderer, message := unopenedIn(env, t); renderer != "" {
				found = append(found, Leftover{Renderer: renderer, Message: message})
			}
		case *data.Map:
			for key, inner := range t.All() {
				ok = ok && within(key, inner, depth)
			}
		case *data.List:
			for i, item := range t.Items {
				ok = ok && within(int64(i), item, depth)
			}
		}
		return ok
	}
	walk(v, 0)
	return found
}

// unopenedIn returns the first such message in a text, and the renderer that it needs.
func unopenedIn(env *module.Env, text string) (renderer, message string) {
	if sopsTypeOf(text) != "" {
		return sopsName, text
	}
	if !strings.Contains(text, "-----BEGIN ") {
		return "", ""
	}
	for _, name := range cipherNames() {
		begin, end := ciphers[name].ends()
		for _, rest := range strings.Split(text, begin)[1:] {
			body, _, closed := strings.Cut(rest, end)
			message = packed(begin + body + end)
			if _, opened := openedFor(env).Load(message); closed && !opened {
				return name, message
			}
		}
	}
	return "", ""
}

// openedFor holds the messages, packed, that were decrypted in an environment.
func openedFor(env *module.Env) *sync.Map {
	type key struct{}
	opened, _ := memo.Get(env.Memo, key{}, func() (*sync.Map, error) { return new(sync.Map), nil })
	return opened
}

// packed is the same for a message however it is laid out.
func packed(message string) string { return strings.Join(strings.Fields(unfold(message)), "") }
