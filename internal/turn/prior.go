package turn

import (
	"cmp"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
)

// A Prior is what came before an attempt: in its turn, and of earlier turns what agy may repeat.
type Prior struct {
	// Conversation is the latest that agy has named, or "".
	Conversation string
	// Compacted says that agy was made to compact just before the turn.
	Compacted bool

	attempts int
	usage    agy.Usage
	spent    Spending
	// model and cost are those of the turn so far, for one that ends between two attempts.
	model string
	cost  *float64
	// shown is the turn as far as it has had an effect, or nil, and answer the part of its
	// answer that stands.
	shown  *Outcome
	answer string
	// replaced is the error of the latest attempt that another has followed. agy repeats it
	// in the result of every later turn of the conversation.
	replaced agy.Text
}

// NextTurn returns what a later turn of the same stream starts from.
func (p Prior) NextTurn(conversation string, compacted bool) Prior {
	return Prior{Conversation: conversation, Compacted: compacted, replaced: p.replaced}
}

// Retrying returns the prior of an attempt that replaces the failure o, which had no effect.
func (p Prior) Retrying(o *Outcome) Prior {
	p.Conversation, p.attempts, p.usage, p.spent, p.replaced = o.Conversation, o.Attempts, o.Usage, o.Spent, o.agyError()
	p.model, p.cost = o.Model, o.Cost
	return p
}

// CarryingOn returns the prior of an attempt that goes on from the failure o. answer is
// what stands of its answer.
func (p Prior) CarryingOn(o *Outcome, answer string) Prior {
	p = p.Retrying(o)
	p.shown, p.answer = o, answer
	return p
}

// Correcting returns the prior of an attempt whose answer replaces that of o, which had an effect.
func (p Prior) Correcting(o Outcome) Prior {
	o.Response, o.openReply = "", ""
	return p.CarryingOn(&o, "")
}

// HadEffect reports whether the turn must be carried on, and not asked for again.
func (p Prior) HadEffect() bool { return p.shown != nil }

// Join returns the outcome of the whole turn, whose last attempt ended as o.
func (p Prior) Join(o Outcome) *Outcome {
	if o.Verdict == OK && o.agyError() != "" && o.agyError() == p.replaced {
		o.Judged = true // The caller is not to see the error of an attempt that was replaced.
		if strings.HasPrefix(o.Reason, repeatedError) {
			o.Reason = ""
		}
	}
	if earlier := p.shown; earlier != nil {
		o.Response = earlier.withoutNotice(earlier.Response) + o.Response
		if !o.Structured {
			o.Answer = p.answerWith(o.Answer)
		}
		o.Reply = strings.TrimSuffix(joinParts(earlier.openReply, o.Reply), "\n")
		o.openReply = joinParts(earlier.openReply, o.openReply)
		o.Tools += earlier.Tools
		o.Refused = withRefusals(earlier.Refused, o.Refused...)
		o.Compacted = o.Compacted || earlier.Compacted
	}
	o.Conversation, o.Compacted = cmp.Or(o.Conversation, p.Conversation), o.Compacted || p.Compacted
	if o.Attempts == 0 {
		o.Spent, o.Cost, o.Model = p.spent, p.cost, cmp.Or(o.Model, p.model)
	}
	o.Usage, o.Attempts = p.usage.Plus(o.Usage), p.attempts+o.Attempts
	// agy's own result covers only the last attempt.
	o.Judged = o.Judged || p.shown != nil || (o.Attempts > 1 && o.Verdict == OK)
	return &o
}

// answerWith returns the answer of a turn that went on with rest.
func (p Prior) answerWith(rest string) string {
	if p.shown == nil || p.shown.Structured {
		return rest
	}
	return joinParts(p.shown.withoutNotice(p.answer), rest)
}

// joinParts puts what one attempt said after what another did, on a line of its own.
func joinParts(first, second string) string {
	if first == "" || second == "" || strings.HasSuffix(first, "\n") {
		return first + second
	}
	return first + "\n" + second
}

// withoutNotice returns said without the quota message that may have ended it.
func (o *Outcome) withoutNotice(said string) string {
	if o.notice == "" {
		return said
	}
	return strings.TrimSuffix(strings.TrimSuffix(said, "\n"), o.notice)
}

// OutOfQuota returns the outcome of a turn that stops because the quota of model is known to be spent.
func (p Prior) OutOfQuota(model, reason string) *Outcome {
	return p.Join(Outcome{Wrap: Wrap{Judgement: judgement(Quota, reason), Model: model}, Judged: true, Code: int(Quota)})
}

// Refused returns the outcome of a turn that agy was not given. It ends the run with the
// code that err carries, or else as a usage error. An [OutOfTime] makes it a timeout.
func (p Prior) Refused(err error) *Outcome {
	if IsOutOfTime(err) {
		return p.Join(Outcome{Wrap: Wrap{Judgement: pastDeadline(err.Error())}, Judged: true, Code: int(Timeout)})
	}
	return p.Join(Outcome{Wrap: Wrap{Judgement: judgement(Error, err.Error())}, Judged: true, Code: int(exit.CodeOf(err, exit.Usage))})
}

// Forbidden returns the outcome of a turn before which a restriction did not hold.
func (p Prior) Forbidden(err error) *Outcome {
	return p.Join(Outcome{Wrap: Wrap{Judgement: judgement(Denied, err.Error())}, Judged: true, Forbidden: err, Code: int(exit.Failed)})
}

// Interrupted returns the outcome of a turn that was told to stop while agy was not at work on it.
func (p Prior) Interrupted(judged bool) *Outcome {
	return p.Join(Outcome{Wrap: Wrap{Judgement: judgement(Error, "interrupted")}, Judged: judged})
}
