package launch

import "net"

// A Sandbox is what the kernel lets a program, and all that it starts, do. Its paths are
// absolute, lead through no link, and exist when the program starts.
type Sandbox struct {
	// Writable are the only files and folders that can be written. With Namespaces, "/dev"
	// is one of the sandbox's own, with harmless devices and the caller's terminal.
	Writable []string
	// Sockets are the only Unix sockets outside the sandbox that can be reached.
	Sockets []string

	// Namespaces gives the program mounts, processes and a network of its own. The fields
	// below need that.
	Namespaces bool
	// ReadOnly lie in writable folders, and can be neither changed nor moved aside.
	ReadOnly []string
	// Hidden cannot be read. A writable or read-only path inside one stays.
	Hidden []string
	// Throwaway are folders that can be written, but whose changes end with the program.
	Throwaway []string
	// Ports are all that the network has, beside what the program listens on itself.
	Ports []Port `json:"-"`
	// Prepare, unless nil, makes those of the ReadOnly paths that are missing. It is called at
	// each start, while the sandbox's first process is starting up. An error ends the start.
	Prepare func() error `json:"-"`
}

// A Port is an address on the sandbox's loopback whose connections the wrapper takes.
type Port struct {
	// Address is as in "127.0.0.1:8080" or "[::1]:8080".
	Address string
	// Serve is called in a goroutine of its own at each start. The listener is closed when
	// the program has ended.
	Serve func(net.Listener)
}
