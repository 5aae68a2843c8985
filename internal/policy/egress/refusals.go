package egress

import (
	"fmt"
	"slices"
	"sync"
)

// mostNamed keeps a command from flooding stderr.
const mostNamed = 20

// refusals names each refused host once, over all starts of agy in a run.
type refusals struct {
	mu    sync.Mutex
	warn  func(message string)
	named []string
}

// tell sets who is warned, which may be nobody.
func (r *refusals) tell(warn func(message string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warn = warn
}

// add notes that target was refused for want of the rule missing, and returns the message.
// That is harmless to print, since a Host holds only what [parse] lets through.
func (r *refusals) add(target, missing Host) string {
	message := "--confine refused " + target.String()
	if missing != target {
		message += ", which leads to this machine or its network"
	}
	if !missing.local() {
		missing.port = 0
	}
	value := missing.String()
	if missing.addr.Is6() && missing.port != 0 {
		value = "'" + value + "'" // A shell would expand the brackets.
	}
	message += "; to allow it, add --allow-host " + value

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.warn == nil || isTelemetry(target) || len(r.named) > mostNamed || slices.Contains(r.named, value) {
		return message
	}
	if r.named = append(r.named, value); len(r.named) > mostNamed {
		r.warn(fmt.Sprintf("--confine refused more than %d hosts; the others are not named", mostNamed))
	} else {
		r.warn(message)
	}
	return message
}
