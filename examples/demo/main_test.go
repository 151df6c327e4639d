package main

import (
	"strings"
	"sync"
	"testing"
)

type sharedBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func TestDemoShowsEachStep(t *testing.T) {
	var out sharedBuffer
	if err := demo("../fleet", &out); err != nil {
		t.Fatalf("%v\n%s", err, &out.text)
	}
	rest := out.text.String()
	for _, want := range []string{
		"N@web", "drifted", "-listen 9999;", "+listen 8001;",
		"state.diff HEAD", "+listen 8080;", "2 different",
		"state.orchestrate release", "+listen 8080;", "2 steps",
		"'web*' state.rollback", "restored", "web1, web2", "listen 8001;",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("the demo does not show %q in its turn:\n%s", want, &out.text)
		}
	}
}
