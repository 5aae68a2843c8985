package prompt

import (
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
)

// longestRestated is as much of a request as a note repeats. The conversation has all of it.
const longestRestated = 4 << 10

// IsLong reports whether a prompt is longer than a note that stands for it.
func IsLong(sent string) bool { return len(sent) > longestRestated+1000 }

// CarryOn returns the prompt that resumes a turn which broke off after sent.
func CarryOn(sent string) string {
	return noteOn(sent, "Your last turn broke off because of a fault in the service. "+
		"Go on from where it stopped. Do not repeat what you have already done or said, "+
		"but make a tool call that broke off again from its start.", "Carry on.")
}

// StartAgain returns the prompt that asks anew for the answer to sent, of which the caller has nothing.
func StartAgain(sent string) string {
	return noteOn(sent, "Your last turn failed because of a fault in the service, and nothing of it reached the user. "+
		"Give the whole answer from its start.", "Answer that request.")
}

// AnswerAgain returns the prompt that asks for another answer to sent. reason says what was
// wrong with the last turn's.
func AnswerAgain(sent, reason string) string {
	const longestReason = 2000
	return noteOn(sent, "Your last turn gave no answer that can be used: "+text.Head(reason, longestReason)+"\n"+
		"Give the whole answer again, as the request demands. Do not repeat the work that your tools have done.", "Answer that request.")
}

// noteOn restates the request, since a model can lose its task when it takes over from another.
func noteOn(sent, advice, message string) string {
	_, request := frame.Split(sent)
	if len(request) > longestRestated {
		request = text.Head(request, longestRestated/2) + "\n[The middle is left out here; it stands above.]\n" + text.Tail(request, longestRestated/2)
	}
	return frame.Join([]frame.Block{{Kind: frame.CarryOn, Body: advice + " The request was:\n\n" + request}}, message)
}
