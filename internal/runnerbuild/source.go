package runnerbuild

import "embed"

// Source is the runner's source, so that a controller installed with go install can build a runner
// for any platform once the clone is gone. It is empty unless the program imports the module's root package.
var Source embed.FS
