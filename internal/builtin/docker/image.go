package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

// event is a message of a pull, load or build. The status of those is 200 even if they fail.
type event struct {
	ID, Status, Stream, Error string
	ErrorDetail               struct{ Message string }
}

// follow sends a request and hands over each event. The time limit counts from the last one.
func (e *engine) follow(ctx context.Context, line string, query url.Values, header http.Header, body io.Reader, each func(event)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := cmp.Or(e.timeout, 1<<62)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the engine was silent for %s; see client_timeout", patience)) })
	defer timer.Stop()
	response, err := e.send(ctx, line, query, header, body)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	for decoder := json.NewDecoder(response.Body); ; timer.Reset(patience) {
		var got event
		if err := decoder.Decode(&got); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if message := cmp.Or(got.ErrorDetail.Message, got.Error); message != "" {
			return errors.New(strings.TrimSpace(message))
		}
		each(got)
	}
}

// splitTag returns an image's repository, and its digest or tag.
func splitTag(image string) (repository, tag string) {
	if repository, digest, found := strings.Cut(image, "@"); found {
		repository, _ = splitTag(repository)
		return repository, digest
	}
	if repository, tag := cutLast(image); repository != "" && !strings.Contains(tag, "/") {
		return repository, tag
	}
	return image, "latest"
}

func (e *engine) pull(ctx context.Context, image string) (*data.Map, error) {
	header, err := loginHeader(ctx, image)
	if err != nil {
		return nil, err
	}
	repository, tag := splitTag(image)
	result, start := data.NewMap("Time_Elapsed", 0, "retcode", 0), time.Now()
	err = e.follow(ctx, "POST /images/create", url.Values{"fromImage": {repository}, "tag": {tag}}, header, nil, func(got event) {
		if status, ok := strings.CutPrefix(got.Status, "Status: "); ok {
			result.Set("Status", status)
		}
		pulled := got.Status == "Pull complete" || e.podman && got.Status == "Download complete"
		if place := "Layers.Already_Pulled"; pulled || got.Status == "Already exists" {
			if pulled {
				place = "Layers.Pulled"
			}
			nested.Set(result, place, ".", data.From(append(textsOf(at(result, place)), got.ID)))
		}
	})
	result.Set("Time_Elapsed", time.Since(start).Seconds())
	return result, err
}

// load reads an archive from docker save, and gives its image a name.
func (e *engine) load(ctx context.Context, archive io.Reader, image string) error {
	var loaded []string
	err := e.patient().follow(ctx, "POST /images/load", url.Values{"quiet": {"1"}}, http.Header{"Content-Type": {"application/x-tar"}}, archive, func(got event) {
		if rest, ok := strings.CutPrefix(got.Stream, "Loaded image"); ok {
			_, names, _ := strings.Cut(rest, ": ")
			loaded = append(loaded, strings.Split(strings.TrimSpace(names), ",")...)
		}
	})
	if err != nil {
		return err
	}
	ids := new(data.Map)
	for _, name := range loaded {
		if name == image || strings.HasSuffix(name, "/"+image) && e.podman {
			return nil
		}
		found, err := e.need(ctx, images, name)
		if err != nil {
			return err
		}
		ids.Set(found.Get("Id"), nil)
	}
	if ids.Len() != 1 {
		return fmt.Errorf("the archive holds %d images, and none is called %s", ids.Len(), image)
	}
	repository, tag := splitTag(image)
	return e.do(ctx, "POST /images/"+loaded[0]+"/tag", url.Values{"repo": {repository}, "tag": {tag}}, nil)
}
