// Package library links in every built-in state and execution function.
// Import it for its side effects. Each file lists one family.
package library
