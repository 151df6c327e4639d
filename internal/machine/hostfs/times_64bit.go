//go:build !(linux && (arm || 386))

package hostfs

import "time"

func readTimes(path string, follow bool) (accessed, modified, changed time.Time, err error) {
	return statTimes(path, follow)
}

func setTimes(path string, accessed, modified time.Time) error {
	return utimes(path, accessed, modified)
}
