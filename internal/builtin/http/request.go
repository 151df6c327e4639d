package http

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/fetch"
)

func form(fields *data.Map) (string, error) {
	var pairs []string
	for key, value := range fields.All() {
		var values []string
		if err := arg.Decode(&values, value); err != nil {
			return "", fmt.Errorf("the field %v %w", key, err)
		}
		for _, text := range values {
			pairs = append(pairs, url.QueryEscape(data.Str(key))+"="+url.QueryEscape(text))
		}
	}
	return strings.Join(pairs, "&"), nil
}

func (a queryArgs) request(ctx context.Context) (*http.Request, error) {
	params, err := form(a.Params)
	if err != nil {
		return nil, err
	}
	var body string
	if fields, ok := a.Data.(*data.Map); ok {
		body, err = form(fields)
	} else if err = arg.Decode(&body, a.Data); err != nil {
		err = fmt.Errorf("data %w", err)
	}
	if err != nil {
		return nil, err
	}
	request, err := fetch.NewRequest(ctx, strings.ToUpper(a.Method), a.URL, body)
	if err != nil {
		return nil, fmt.Errorf("cannot ask for %s: %w", fetch.Redact(a.URL), err)
	}
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+params, "&")
	if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if a.Agent != "" {
		request.Header.Set("User-Agent", a.Agent)
	}
	if a.Username != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	for name, value := range a.HeaderDict.All() {
		request.Header.Set(data.Str(name), data.Str(value))
	}
	for _, line := range a.HeaderList {
		name, value, _ := strings.Cut(line, ":")
		request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	request.Host = request.Header.Get("Host")
	return request, nil
}
