package http

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
)

func (a queryArgs) describe(response *http.Response, body string) (*data.Map, error) {
	result := data.NewMap("body", body)
	if !a.DecodeBody || !utf8.ValidString(body) {
		result.Set("body", data.Bytes(body))
	}
	failed := a.RaiseError && response.StatusCode >= http.StatusBadRequest
	if a.Status || failed {
		result.Set("status", response.StatusCode)
	}
	if failed {
		result.Set("error", fmt.Sprintf("HTTP %d: %s", response.StatusCode, http.StatusText(response.StatusCode)))
		return result, nil
	}
	if a.Headers {
		headers := new(data.Map)
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			headers.Set(name, strings.Join(response.Header[name], ","))
		}
		result.Set("headers", headers)
	}
	format := a.DecodeType
	if contentType := response.Header.Get("Content-Type"); format == "auto" {
		format = "json"
		for _, known := range []string{"plain", "html", "yaml", "xml", "json"} {
			if strings.Contains(contentType, known) {
				format = strings.Replace(known, "html", "plain", 1)
			}
		}
	}
	if a.Text || a.Decode && format == "plain" {
		result.Set("text", result.Get("body"))
	}
	if !a.Decode || format == "plain" {
		return result, nil
	}
	parsed, err := parse(format, body)
	result.Set("dict", parsed)
	return result, err
}

func parse(format, body string) (data.Value, error) {
	switch format {
	case "json":
		return jsonio.Load("the answer", textenc.Decode(body))
	case "yaml":
		return yamlio.Load("the answer", body, yamlio.Salt)
	}
	return nil, fmt.Errorf("xssh decodes json and yaml, not %s", format)
}
