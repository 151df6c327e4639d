// Package gem installs and removes Ruby gems.
//
// Tested on Debian's RubyGems 3.3, with gems in local files. No server of gems was involved.
package gem
