// Package stdout keeps the real stdout for the control protocol, and makes os.Stdout mean stderr.
//
// An SDK may print, or hand os.Stdout to a logger, before main starts. So this must run before
// package os is initialised, and it does for as long as it imports only syscall and its import path
// sorts before "os": Go initialises the packages that are ready in the order of their paths.
package stdout

import "syscall"

// Descriptor is the real stdout, for os.NewFile.
var Descriptor = uintptr(syscall.Stdout)

func init() {
	syscall.Stdout = syscall.Stderr
}
