// Package effort turns the model and thinking level that a host asks for into
// a --model and --effort pair that agy accepts.
//
// agy lists each level of a model as an id of its own (gemini-3.1-pro-low,
// gemini-3.1-pro-high). It refuses a level that the model lacks, a level beside
// an id or label that names another, and any level for a model that has none.
// Hosts have one slider for all models. [Resolve] reconciles the two, changes
// as little as it can, and never moves to another family than the one named.
package effort

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
)

// A Request is what a host asked for. Every field may be empty.
type Request struct {
	// Model is an id, a family, a display label, an alias, or a row of `agy models`.
	Model string
	// Effort is the value of --effort, and Thinking a level from elsewhere that
	// counts only without it. Both take the names of [HostLevels].
	Effort, Thinking string
	// TieUp picks the stronger of two levels that are equally near.
	TieUp bool
	// Aliases are the user's names for models. They come before all other
	// names, and may lead to further aliases.
	Aliases map[string]string
}

// A Result is what agy should be given.
type Result struct {
	// Model and Effort are the values of agy's flags; "" means no such flag. A
	// value that needs no change is that of the Request.
	Model, Effort string
	// Changes explains where the pair differs from what was asked for.
	Changes []Change
	// Warning, if not empty, says why agy may still refuse the model, or that it
	// runs at another level than its name asks for.
	Warning string
	// Unlisted says that Warning is about a model which agy does not list.
	Unlisted bool
}

// A Change is one difference between a [Request] and its [Result].
type Change struct{ What, Why string }

// Resolve returns the pair for a request. A model that is neither listed nor
// built in passes through, since agy also runs custom models.
//
// It fails only on a bad request: an unknown level, an alias that is empty or
// loops, or a model name of more than 1,024 bytes.
func Resolve(req Request, agy Agy) (Result, error) {
	r := resolver{knowledge: knowledge{agy: agy}, req: req}
	for _, name := range []string{req.Thinking, req.Effort} {
		if name == "" {
			continue
		}
		var err error
		r.want, err = ParseLevel(name)
		if err != nil {
			return Result{}, err
		}
	}
	if len(req.Model) > maxName {
		return Result{}, fmt.Errorf("the model name is longer than the limit of %d bytes", maxName)
	}
	if req.Model == "" {
		r.savedModel()
		return r.result(), nil
	}
	name := idOfRow(req.Model)
	if name != req.Model {
		r.modelWhy = append(r.modelWhy, "agy takes only the id from a row of its list")
	}
	var err error
	r.model, err = expand(name, req.Aliases)
	if err != nil {
		return Result{}, err
	}
	if r.model != name {
		r.modelWhy = append(r.modelWhy, fmt.Sprintf("%s is your alias for %s", name, r.model))
	}
	base, named := cutLevel(r.model)
	if named != "" {
		r.namedLevel(base, named)
	} else {
		r.family(base)
	}
	res := r.result()
	if warning := r.unlisted(res.Model, base); warning != "" {
		res.Warning, res.Unlisted = warning, true
	}
	return res, nil
}

type resolver struct {
	knowledge
	req  Request
	want Level // "" if the host gave none.

	model     string
	modelWhy  []string
	effort    Level
	effortWhy string
	warning   string
}

// namedLevel handles a model whose name ends in a level, which it keeps.
func (r *resolver) namedLevel(base string, named Level) {
	var f *Family
	if aliasLine(base) != "" {
		f = r.current(base)
	} else {
		f = r.known(base)
	}
	// Only a fresh list proves that an id which is spelled right does not exist.
	asItStands := f == nil || (!r.fresh && (r.model == f.ID+"-"+string(named) || r.model == f.Label+" ("+named.title()+")"))
	switch {
	case f == nil && strings.HasPrefix(r.model, "claude-"):
		r.setModel(strings.ReplaceAll(r.model, ".", "-"), "agy spells Claude ids without dots")
	case asItStands:
	case len(f.Levels) == 0:
		r.explain(base, f)
		r.setModel(r.rowName(f, ""), f.ID+" has no levels")
		r.effortWhy = f.ID + " has no levels"
		r.warnOfLevel(named, r.effortWhy)
		return
	default:
		level := nearest(named, f.Levels, r.req.TieUp)
		if r.model == f.rows[level].Label {
			break
		}
		r.explain(base, f)
		r.model = r.rowName(f, level)
		if level != named {
			r.modelWhy = append(r.modelWhy, hasOnly(f))
			r.warnOfLevel(named, hasOnly(f))
		}
		named = level
	}
	r.effortWhy = r.model + " names its own level"
	// agy lets an id, but no label, be told its own level again. A level that
	// only newer agys know is not worth a probe: it can just as well go.
	if r.req.Effort == string(named) && !isLabel(r.model) && !r.cachedVersion().Lacks(flagFeature(named)) && (named.rank() <= High.rank() || r.version.Known()) {
		r.effort = named
	}
}

func (r *resolver) warnOfLevel(named Level, why string) {
	r.warning = fmt.Sprintf("the model %q asks for the level %s, but %s; running %s", r.req.Model, named, why, r.model)
}

// family handles a model whose name has no level.
func (r *resolver) family(name string) {
	f := r.known(name)
	// Whatever the list says, such a name would pass as it is.
	if r.want == "" && f == nil && spelledAsID(name) && r.choosesLevel() {
		return
	}
	f = r.current(name)
	if f == nil {
		r.unknownModel(name)
		return
	}
	bare, listedBare := f.rows[""]
	if len(f.Levels) == 0 || (listedBare && r.want == "") {
		if name != bare.Label {
			r.explain(name, f)
			r.model = r.rowName(f, "")
		}
		r.effortWhy = f.ID + " has no levels"
		return
	}
	r.explain(name, f)
	r.model = f.ID
	if r.want == "" && !f.labelsOnly() && r.choosesLevel() {
		return
	}
	level := nearest(cmp.Or(r.want, Low), f.Levels, r.req.TieUp)
	r.setEffort(level, hasOnly(f))
	if r.want == "" {
		version := "of unknown version"
		if r.version.Known() {
			version = r.version.String()
		}
		r.effortWhy = fmt.Sprintf("before %s agy needs a level for %s, and this agy is %s", agy.DefaultEffort.Since(), f.ID, version)
	}
	if listedBare || f.labelsOnly() || !r.takesEffort(level) {
		r.setModel(r.rowName(f, level), "this agy takes the level "+string(level)+" only in the model's name")
		r.effort, r.effortWhy = "", r.model+" names its own level"
	}
}

// savedModel handles a request without a model, whose level agy applies to the
// model in its settings.
func (r *resolver) savedModel() {
	if r.want == "" {
		return
	}
	var f *Family
	if r.agy.SavedModel != nil {
		if base, _ := cutLevel(r.agy.SavedModel()); base != "" && len(base) <= maxName {
			f = r.current(base)
		}
	}
	switch {
	case f == nil:
		r.unknownModel("agy's saved model")
	case len(f.Levels) == 0:
		r.effortWhy = "agy's saved model, " + f.ID + ", has no levels"
	default:
		level := nearest(r.want, f.Levels, r.req.TieUp)
		r.setEffort(level, "agy's saved model "+hasOnly(f))
		if f.labelsOnly() || !r.takesEffort(level) {
			r.setModel(r.rowName(f, level), "this agy takes the level "+string(level)+" only in the name of its saved model")
			r.effort, r.effortWhy = "", r.model+" names its own level"
		}
	}
}

func (r *resolver) unknownModel(name string) {
	switch {
	case r.want == "":
	case isLabel(r.model):
		r.effortWhy = "agy refuses --effort beside a display label"
	case !r.takesEffort(Low):
		r.effortWhy = "agy " + r.version.String() + " has no --effort"
	default:
		r.setEffort(nearest(r.want, []Level{Low, Medium, High}, false), "the levels of "+name+" are unknown, and most models have low, medium and high")
	}
}

// rowName returns what to call one row of a family for this agy.
func (r *resolver) rowName(f *Family, level Level) string {
	row := f.rows[level]
	if row.ID == "" || (row.Label != "" && row.ID != r.model && r.cachedVersion().Lacks(agy.EffortFlag)) {
		return row.Label
	}
	return row.ID
}

// explain records why name became the family f.
func (r *resolver) explain(name string, f *Family) {
	switch {
	case name == f.ID:
	case aliasLine(name) == "":
		r.modelWhy = append(r.modelWhy, fmt.Sprintf("agy calls %s %s", name, f.ID))
	case find(r.listed, name) != nil:
		r.modelWhy = append(r.modelWhy, fmt.Sprintf("%s is the newest %s in agy's list", f.ID, name))
	default:
		r.modelWhy = append(r.modelWhy, fmt.Sprintf("%s is the newest %s in the built-in table", f.ID, name))
	}
}

func (r *resolver) setModel(model, why string) {
	if model != r.model {
		r.model, r.modelWhy = model, append(r.modelWhy, why)
	}
}

// setEffort picks a level; clamped is the reason if the host wanted another.
func (r *resolver) setEffort(level Level, clamped string) {
	r.effort, r.effortWhy = level, clamped
	if level == r.want {
		r.effortWhy = "that is agy's flag for the level " + cmp.Or(r.req.Effort, r.req.Thinking)
	}
}

func hasOnly(f *Family) string { return f.ID + " has only " + joinLevels(f.Levels) }

func (r *resolver) result() Result {
	res := Result{Model: r.model, Effort: string(r.effort), Warning: r.warning}
	if res.Model != r.req.Model {
		why := cmp.Or(strings.Join(slices.Compact(r.modelWhy), "; "), "that is agy's name for it")
		res.Changes = append(res.Changes, Change{describe("--model", r.req.Model, res.Model), why})
	}
	switch {
	case res.Effort != r.req.Effort:
		res.Changes = append(res.Changes, Change{describe("--effort", r.req.Effort, res.Effort), r.effortWhy})
	case res.Effort == "" && r.want != "":
		res.Changes = append(res.Changes, Change{"add no --effort for the level " + r.req.Thinking, r.effortWhy})
	}
	return res
}

func describe(flag, from, to string) string {
	switch {
	case from == "":
		return "add " + flag + " " + to
	case to == "":
		return "remove " + flag + " " + from
	}
	return "change " + flag + " " + from + " to " + to
}
