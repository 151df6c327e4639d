package compile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// verify finds the blocks that cannot become chunks.
func verify(declarations []*declaration) error {
	var errs []error
	for _, d := range declarations {
		for _, b := range d.blocks {
			if err := b.verify(); err != nil {
				errs = append(errs, diag.Errorf(b.pos, "%q: %w", d.id, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (b *block) verify() error {
	var functions []string
	for _, argument := range b.args {
		if function, ok := argument.(string); ok {
			if strings.Contains(strings.TrimSpace(function), " ") {
				// Only its start is shown: the rest may be a secret.
				return fmt.Errorf("the argument %q needs a colon after its name", strings.Fields(function)[0]+" ...")
			}
			functions = append(functions, function)
		}
		switch key, value := first(argument); key {
		case "names", "require", "watch", "prereq", "onchanges":
			items, ok := data.Items(value)
			if !ok {
				return fmt.Errorf("%s must be a list, not %s", key, data.TypeName(value))
			}
			if key == "names" {
				continue
			}
			if argument.(*data.Map).Len() > 1 {
				return fmt.Errorf("the argument after %s needs a dash of its own", key)
			}
			for _, item := range items {
				if _, err := parseReference(key, item); err != nil {
					return err
				}
			}
		}
	}
	switch {
	case len(functions) > 1:
		return fmt.Errorf("%s has more than one function (%s); is a colon or a space missing?", b.module, strings.Join(functions, ", "))
	case len(functions) == 0 && b.module != "require" && b.module != "watch":
		return fmt.Errorf("%s names no function", b.module)
	}
	return nil
}

// reference is an item of a requisite. The module is "" for a bare id, and "sls" for a whole SLS.
type reference struct{ module, name string }

func parseReference(requisite string, item data.Value) (reference, error) {
	if id, ok := item.(string); ok {
		return reference{name: id}, nil
	}
	module, name := first(item)
	switch name.(type) {
	case *data.Map, *data.List:
		module = ""
	}
	if module == "" {
		return reference{}, fmt.Errorf(`an item of %s must be an id or "module: id", not %s`, requisite, data.Repr(item))
	}
	if short, _, dotted := strings.Cut(module, "."); dotted {
		return reference{}, fmt.Errorf("%s takes a module, not a function: write %q for %q", requisite, short, module)
	}
	return reference{module: module, name: data.Str(name)}, nil
}
