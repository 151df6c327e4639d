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

func TestDemoFindsAndMendsDrift(t *testing.T) {
	var out sharedBuffer
	if err := demo("../fleet", &out); err != nil {
		t.Fatalf("%v\n%s", err, &out.text)
	}
	for _, want := range []string{"N@web", "drifted", "-listen 9999;", "+listen 8001;"} {
		if !strings.Contains(out.text.String(), want) {
			t.Errorf("the demo does not show %q:\n%s", want, &out.text)
		}
	}
}
