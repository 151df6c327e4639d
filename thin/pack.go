package thin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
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

var needs = [...]need{state.Compared: needHash, state.Read: needContent, state.Template: needImports}

// packer foresees which files the states will ask for. A file that cannot be read
// is left out, so that the state which needs it asks and gets the error.
type packer struct {
	ctx                    context.Context
	files                  fileserver.Files
	manifest               wire.Manifest
	place                  map[fileserver.Ref]int // in manifest.Files
	packed                 map[fileserver.Ref]need
	listed                 map[fileserver.Ref]bool
	neededLeft, likelyLeft int64
}

func manifestOf(ctx context.Context, files fileserver.Files, chunks []state.Chunk, likely ...fileserver.Ref) wire.Manifest {
	p := &packer{
		ctx: ctx, files: confined{files}, neededLeft: roomForNeeded, likelyLeft: roomForLikely,
		place: map[fileserver.Ref]int{}, packed: map[fileserver.Ref]need{}, listed: map[fileserver.Ref]bool{},
	}
	for _, chunk := range chunks {
		p.addChunk(chunk)
	}
	for _, ref := range likely {
		p.addFile(ref, needContent)
	}
	return p.manifest
}

// addChunk packs every salt:// URL in a chunk: as its state says that it uses it, and otherwise whole.
func (p *packer) addChunk(chunk state.Chunk) {
	saltenv := cmp.Or(chunk.Low.Text("saltenv"), chunk.Low.Text("__env__"))
	var urls []string
	eachText(chunk.Low, 0, func(text string) {
		if strings.HasPrefix(text, "salt://") {
			urls = append(urls, text)
		}
	})
	if urls == nil {
		return
	}
	for _, source := range chunk.Sources() {
		for _, url := range source.URLs {
			if ref, ok := fileserver.ParseURL(url, saltenv); ok && source.Folder {
				p.addFolder(ref, needs[source.Use])
			} else if ok {
				p.addFile(ref, needs[source.Use])
			}
		}
		urls = slices.DeleteFunc(urls, func(url string) bool { return slices.Contains(source.URLs, url) })
	}
	for _, url := range urls {
		ref, _ := fileserver.ParseURL(url, saltenv)
		p.addFile(ref, needContent)
	}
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
		p.manifest.Listings = append(p.manifest.Listings, wire.Listing{Folder: folder, Entries: entries})
	}
	var refs, undescribed []fileserver.Ref
	for _, entry := range entries {
		if entry.Dir {
			continue
		}
		ref := wire.Canonical(fileserver.Ref{Saltenv: folder.Saltenv, Path: entry.Path})
		refs = append(refs, ref)
		if _, known := p.place[ref]; !known {
			undescribed = append(undescribed, ref)
		}
	}
	p.describeAll(undescribed)
	for _, ref := range refs {
		p.addFile(ref, how)
	}
}

// describeAll enters files in the manifest. The first host to need a large folder has it hashed on all processors.
func (p *packer) describeAll(refs []fileserver.Ref) {
	const leastShare = 32
	files, errs := make([]wire.File, len(refs)), make([]error, len(refs))
	workers := min(runtime.GOMAXPROCS(0), len(refs)/leastShare+1)
	var working sync.WaitGroup
	for worker := range workers {
		working.Go(func() {
			for i := worker; i < len(refs); i += workers {
				if errs[i] = p.ctx.Err(); errs[i] == nil {
					files[i], errs[i] = describe(p.ctx, p.files, refs[i])
				}
			}
		})
	}
	working.Wait()
	for i, file := range files {
		if errs[i] == nil {
			p.enter(file)
		}
	}
}

// enter returns the file's place in the manifest.
func (p *packer) enter(file wire.File) int {
	p.place[file.Ref] = len(p.manifest.Files)
	p.manifest.Files = append(p.manifest.Files, file)
	return len(p.manifest.Files) - 1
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
		i = p.enter(file)
	}
	file := &p.manifest.Files[i]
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

// addImports follows the names that a template spells out.
func (p *packer) addImports(template fileserver.Ref, text string) {
	add := func(name string) {
		if ref, ok := fileserver.ParseURL("salt://"+strings.TrimPrefix(name, "salt://"), template.Saltenv); ok {
			p.addFile(ref, needImports)
		}
	}
	dir := path.Dir(template.Path)
	references := jinja.ReferencesOf(jinja.Syntax{DataTags: true}, text)
	for _, name := range references.Templates {
		switch {
		case strings.HasPrefix(name, "./"), strings.HasPrefix(name, "../"):
			add(path.Join(dir, name))
		case strings.HasPrefix(name, "/"):
			// Formulas write tpldir ~ "/map.jinja", or the same with tplroot.
			root, _, _ := strings.Cut(dir, "/")
			add(path.Join(dir, name))
			add(path.Join(root, name))
		default:
			add(name)
		}
	}
	for _, url := range references.URLs {
		if ref, ok := fileserver.ParseURL(url, template.Saltenv); ok {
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
