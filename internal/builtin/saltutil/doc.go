// Package saltutil is the saltutil.sync_* states and functions. A custom module counts at once in xssh,
// synced or not, but trees and scripts still call these.
package saltutil
