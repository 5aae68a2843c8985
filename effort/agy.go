package effort

import (
	"cmp"
	"fmt"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/text"
)

// Agy tells [Resolve] about the agy that will run. Each function is called at
// most once, and only when the answer depends on it. A nil function knows
// nothing, so the zero Agy resolves from the built-in table alone.
type Agy struct {
	// CachedModels returns the list from an earlier `agy models`, and whether
	// it is recent and from this very binary. It should be quick.
	CachedModels func() (models []Model, fresh bool)
	// ProbeModels runs `agy models`. It returns nil if that fails.
	ProbeModels func() []Model
	// CachedVersion returns the binary's version, such as 1.5.19, if that is
	// known without asking. It should be quick.
	CachedVersion func() string
	// ProbeVersion runs `agy --version`. It returns "" if that fails.
	ProbeVersion func() string
	// SavedModel returns the id or label that agy uses without --model, or "".
	SavedModel func() string
}

// flagFeature returns what agy needs for its --effort to take level.
func flagFeature(level Level) agy.Feature {
	if level.rank() > High.rank() {
		return agy.EffortAboveHigh
	}
	return agy.EffortFlag
}

// knowledge is what one call of Resolve has learned from its Agy. A function
// is set to nil once it has been called.
type knowledge struct {
	agy     Agy
	builtin []Family
	listed  []Family
	fresh   bool
	version agy.Version
}

// known returns the family that name means in the cached list, else in the
// built-in table, else nil.
func (k *knowledge) known(name string) *Family {
	if ask := k.agy.CachedModels; ask != nil {
		k.agy.CachedModels = nil
		models, fresh := ask()
		k.listed, k.fresh = fold(models), fresh && len(models) > 0
	}
	if f := find(k.listed, name); f != nil {
		return f
	}
	return k.inTable(name)
}

func (k *knowledge) inTable(name string) *Family {
	if k.builtin == nil {
		k.builtin = fold(Builtin())
	}
	return find(k.builtin, name)
}

// current is known, after a probe if what is at hand may be out of date: an
// alias moves with each new model, while a family keeps its levels.
func (k *knowledge) current(name string) *Family {
	f := k.known(name)
	if k.fresh || k.agy.ProbeModels == nil {
		return f
	}
	if t := k.inTable(name); t != nil && aliasLine(name) == "" && slices.Equal(t.Levels, f.Levels) {
		return f
	}
	if models := k.agy.ProbeModels(); len(models) > 0 {
		k.listed, k.fresh = fold(models), true
	}
	k.agy.ProbeModels = nil
	return k.known(name)
}

// unlisted returns the warning for model if a fresh list lacks its family, which is
// called name, and otherwise "".
func (k *knowledge) unlisted(model, name string) string {
	if !k.fresh || find(k.listed, name) != nil {
		return ""
	}
	names := slices.DeleteFunc(builtinAliases(), func(alias string) bool { return alias == name })
	for _, f := range k.listed {
		names = append(names, f.ID)
	}
	hint := cmp.Or(text.DidYouMean(name, names), "; see agy-wrap families")
	return fmt.Sprintf("agy does not list the model %q%s", model, hint)
}

// cachedVersion returns agy's version as far as that is known without a probe.
func (k *knowledge) cachedVersion() agy.Version {
	if k.agy.CachedVersion != nil {
		k.version = agy.ParseVersion(k.agy.CachedVersion())
		k.agy.CachedVersion = nil
	}
	return k.version
}

// probedVersion is cachedVersion with a probe if need be.
func (k *knowledge) probedVersion() agy.Version {
	version := k.cachedVersion()
	if !version.Known() && k.agy.ProbeVersion != nil {
		k.version = agy.ParseVersion(k.agy.ProbeVersion())
		k.agy.ProbeVersion = nil
	}
	return k.version
}

// choosesLevel reports whether agy picks a level when it is given none.
func (k *knowledge) choosesLevel() bool { return k.probedVersion().Has(agy.DefaultEffort) }

// takesEffort reports whether --effort may have this value. Only the higher
// levels are worth a probe: agy updates itself, so one without the flag is rare.
func (k *knowledge) takesEffort(level Level) bool {
	if level.rank() > High.rank() {
		return !k.probedVersion().Lacks(agy.EffortAboveHigh)
	}
	return !k.cachedVersion().Lacks(agy.EffortFlag)
}
