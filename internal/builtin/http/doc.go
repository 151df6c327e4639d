// Package http makes HTTP requests from the host, and checks their answers.
//
// Tested on real HTTP and TLS servers.
package http
