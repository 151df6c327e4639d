// Package ownsource holds the runner's source, so that a controller installed with
// go install can build a runner for any platform once the clone is gone.
package ownsource

import "embed"

// Files is empty unless the program imports the module's root package.
var Files embed.FS
