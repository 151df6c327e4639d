package hostfs

import "path/filepath"

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if path = filepath.Clean(path); filepath.Dir(path) != path {
		return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
	}
	return path
}

// RealName resolves the links on the way to an absolute path, as far as it exists, and one at its end only if a slash follows.
func RealName(path string) string {
	dir, name := filepath.Split(path)
	if name == "" || name == "." || name == ".." {
		return realPath(path)
	}
	return filepath.Join(realPath(dir), name)
}
