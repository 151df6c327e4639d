package session

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
)

// What does not fit is fetched by the runner when it needs it, so these sizes affect only speed.
const (
	// Templates and scripts are read on every run.
	largestNeeded, roomForNeeded = 1 << 20, 16 << 20
	// A plain source is read only if the host's copy differs, which it seldom does.
	largestLikely, roomForLikely = 16 << 10, 64 << 10
)

// need says how a state uses a file.
type need int

const (
	needHash need = iota + 1
	needContent
	needImports
)

// packer foresees which files the states will ask for. A file that cannot be read
// is left out, so that the state which needs it asks and gets the error.
type packer struct {
	ctx                    context.Context
	files                  fileserver.Files
	bundle                 wire.Bundle
	place                  map[fileserver.Ref]int // in bundle.Files
	packed                 map[fileserver.Ref]need
	listed                 map[fileserver.Ref]bool
	neededLeft, likelyLeft int64
}

func pack(ctx context.Context, files fileserver.Files, chunks []state.Chunk) wire.Bundle {
	p := &packer{
		ctx: ctx, files: confined{files}, neededLeft: roomForNeeded, likelyLeft: roomForLikely,
		place: map[fileserver.Ref]int{}, packed: map[fileserver.Ref]need{}, listed: map[fileserver.Ref]bool{},
	}
	for _, chunk := range chunks {
		p.addChunk(chunk)
	}
	return p.bundle
}

func (p *packer) addChunk(chunk state.Chunk) {
	saltenv := chunk.Low.Text("saltenv")
	if saltenv == "" {
		saltenv = chunk.Low.Text("__env__")
	}
	function, how := chunk.Function(), needContent
	switch {
	case data.Truth(chunk.Low.Get("template")), function == "file.append", function == "file.prepend", function == "file.blockreplace":
		how = needImports // the last three render by default
	case function == "file.managed", function == "file.recurse", function == "archive.extracted":
		how = needHash
	}
	eachText(chunk.Low, 0, func(text string) {
		if ref, ok := fileserver.ParseURL(text, saltenv); ok {
			p.addFile(ref, how)
			if function == "file.recurse" {
				p.addFolder(ref, how)
			}
		} else if how == needImports {
			p.addImports(fileserver.Ref{Saltenv: saltenv}, text)
		}
	})
}

func eachText(v data.Value, depth int, visit func(string)) {
	const deepest = 16
	if depth > deepest {
		return
	}
	switch v := v.(type) {
	case string:
		visit(v)
	case *data.Map:
		for key, value := range v.All() {
			if depth > 0 {
				eachText(key, depth+1, visit) // a list of sources may map each to its hash
			}
			eachText(value, depth+1, visit)
		}
	default:
		items, _ := data.Items(v)
		for _, item := range items {
			eachText(item, depth+1, visit)
		}
	}
}

func (p *packer) addFolder(folder fileserver.Ref, how need) {
	folder = wire.Canonical(folder)
	entries, err := p.files.List(p.ctx, folder)
	if err != nil {
		return
	}
	if !p.listed[folder] {
		p.listed[folder] = true
		p.bundle.Listings = append(p.bundle.Listings, wire.Listing{Folder: folder, Entries: entries})
	}
	for _, entry := range entries {
		if !entry.Dir {
			p.addFile(fileserver.Ref{Saltenv: folder.Saltenv, Path: entry.Path}, how)
		}
	}
}

func (p *packer) addFile(ref fileserver.Ref, how need) {
	if ref = wire.Canonical(ref); p.packed[ref] >= how || p.ctx.Err() != nil {
		return
	}
	p.packed[ref] = how
	i, known := p.place[ref]
	if !known {
		file, err := describe(p.ctx, p.files, ref)
		if err != nil {
			return
		}
		i = len(p.bundle.Files)
		p.place[ref], p.bundle.Files = i, append(p.bundle.Files, file)
	}
	file := &p.bundle.Files[i]
	largest, left := int64(largestNeeded), &p.neededLeft
	if how == needHash {
		largest, left = largestLikely, &p.likelyLeft
	}
	if !file.Inline && file.Info.Size <= min(largest, *left) && inline(p.ctx, p.files, file) == nil {
		*left -= file.Info.Size
	}
	if how == needImports {
		p.addImports(ref, file.Content)
	}
}

var (
	importTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{%[-+]?\s*(?:from|import|import_yaml|import_json|import_text|include|extends)\s[^%"']*["']([^"'\n]+)["']`)
	})
	quotedURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`salt://[^"'\s{}]+["']`) })
)

// addImports follows the names that a template spells out.
func (p *packer) addImports(template fileserver.Ref, text string) {
	add := func(name string) {
		if ref, ok := fileserver.ParseURL("salt://"+strings.TrimPrefix(name, "salt://"), template.Saltenv); ok {
			p.addFile(ref, needImports)
		}
	}
	folder := path.Dir(template.Path)
	for _, match := range importTag().FindAllStringSubmatch(text, -1) {
		switch name := match[1]; {
		case strings.HasPrefix(name, "./"), strings.HasPrefix(name, "../"):
			add(path.Join(folder, name))
		case strings.HasPrefix(name, "/"):
			// Formulas write tpldir ~ "/map.jinja", or the same with tplroot.
			root, _, _ := strings.Cut(folder, "/")
			add(path.Join(folder, name))
			add(path.Join(root, name))
		default:
			add(name)
		}
	}
	for _, match := range quotedURL().FindAllString(text, -1) {
		if ref, ok := fileserver.ParseURL(match[:len(match)-1], template.Saltenv); ok {
			p.addFile(ref, needHash)
		}
	}
}

// describe returns a file's entry in the manifest, which may say that it is missing.
func describe(ctx context.Context, files fileserver.Files, ref fileserver.Ref) (wire.File, error) {
	info, err := files.Stat(ctx, ref)
	if errors.Is(err, fs.ErrNotExist) {
		return wire.File{Ref: ref, Missing: true}, nil
	}
	return wire.File{Ref: ref, Info: info}, err
}

func inline(ctx context.Context, files fileserver.Files, file *wire.File) (err error) {
	if !file.Missing {
		file.Content, err = files.Read(ctx, file.Ref)
		file.Inline = err == nil
	}
	return err
}
