// Package x509 makes private keys, certificates, signing requests and revocation lists with Go's own library.
// Its states take the arguments of Salt's x509 and x509_v2, and report as x509_v2 does.
//
// Tested by reading and verifying the results with the real OpenSSL 3, which the states themselves do not need.
package x509
