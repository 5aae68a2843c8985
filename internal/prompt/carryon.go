package prompt

import (
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
)

// CarryOn returns the prompt that resumes a turn which broke off after sent. It
// restates the request, since a model can lose its task when it takes over from another.
func CarryOn(sent string) string {
	// The conversation has all of it, and this fits in an argument on every system.
	const longest = 12 << 10
	_, request := frame.Split(sent)
	if len(request) > longest {
		request = text.Head(request, longest/2) + "\n[The middle is left out here; it stands above.]\n" + text.Tail(request, longest/2)
	}
	note := frame.Block{Kind: frame.CarryOn, Body: "Your last turn broke off because of a fault in the service. " +
		"Go on from where it stopped. Do not repeat what you have already done or said, " +
		"but make a tool call that broke off again from its start. The request was:\n\n" + request}
	return frame.Join([]frame.Block{note}, "Carry on.")
}
