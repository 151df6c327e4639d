package manual

import (
	_ "embed" // for examples.sls
	"strings"
	"sync"
)

//go:embed examples.sls
var examplesText string

// examples maps a state function to an SLS that shows its use.
var examples = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	for _, part := range strings.Split(examplesText, "\n### ")[1:] {
		name, sls, _ := strings.Cut(part, "\n")
		byName[name] = strings.TrimSpace(sls)
	}
	return byName
})
