package plan

import "agy-wrap/effort"

// chooseModel leaves a --model and --effort that agy accepts. It applies to
// every kind but acp.
func (r *run) chooseModel() error {
	req := effort.Request{
		Model: r.args.Get("model"), Effort: r.args.Get("effort"),
		Thinking: r.s.Thinking, TieUp: r.s.EffortTie == "up", Aliases: r.s.Aliases,
	}
	if r.kind == acp || req.Model+req.Effort+req.Thinking == "" {
		return nil
	}
	prober := r.prober()
	facts := prober.Agy()
	facts.SavedModel = func() string {
		effective, _ := r.config.Effective()
		return effective.Model
	}
	res, err := effort.Resolve(req, facts)
	if err != nil {
		return err
	}
	if res.Model != req.Model {
		r.args.Set("model", res.Model)
	}
	switch res.Effort {
	case req.Effort:
	case "":
		r.args.Remove("effort")
	default:
		r.args.Set("effort", res.Effort)
	}
	for _, c := range res.Changes {
		r.change(c.What, c.Why)
	}
	if res.Warning != "" {
		r.Warn(res.Warning)
	}
	return nil
}
