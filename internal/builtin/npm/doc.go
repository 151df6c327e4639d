// Package npm installs and removes Node packages.
//
// Tested on Debian's npm 9, with local tarballs, globally and in a project. No registry was involved.
package npm
