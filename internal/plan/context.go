package plan

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/frame"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/stage"
	"agy-wrap/strip"
)

// addInstructions adds the system text and the workspace's files, unless the
// conversation has just these already.
func (r *run) addInstructions() error {
	if r.kind != oneShot {
		for _, f := range r.Flags {
			if r.kind != slash && (f.Name == "system-file" || f.Name == "instructions") {
				r.warnf("--%s reaches the model only in a one-shot run", f.Name)
			}
		}
		return nil
	}
	if r.s.SystemFile != "" {
		if err := r.instructions.AddFile(r.s.SystemFile); err != nil {
			return err
		}
	}
	if dir := r.s.Instructions; dir != "" {
		found, err := r.instructions.AddWorkspace(dir, func(name string) bool { return name == "AGENTS.md" && r.agyLoads(dir) })
		if err != nil {
			return err
		} else if !found {
			r.warnf("%s has none of AGENTS.md, SOUL.md, IDENTITY.md, USER.md and MEMORY.md", dir)
		}
	}
	whole := r.instructions.Body(math.MaxInt)
	if whole == "" {
		return nil
	}
	r.draft.Add(frame.Instructions, func(room int) string {
		if r.lastInstructions() == whole {
			r.change("leave out the instructions", "the conversation has them")
			return ""
		}
		body := r.instructions.Body(room)
		if body != whole {
			r.warnf("only %d of the instructions' %d bytes fit beside this message; they will be sent again", len(body), len(whole))
		} else if cut := r.instructions.Cut; len(cut) > 0 {
			r.warnf("the instruction files have more than 16,000 characters, so these are cut or left out: %s", strings.Join(cut, ", "))
		}
		r.change(fmt.Sprintf("put %d bytes of instructions before the prompt", len(body)), "the conversation does not have these")
		return body
	})
	return nil
}

// lastInstructions returns those that the conversation was given last since
// its latest compaction, or "".
func (r *run) lastInstructions() string {
	for m := range r.past() {
		blocks, _ := frame.Split(m.Text)
		i := slices.IndexFunc(blocks, func(b frame.Block) bool { return b.Kind == frame.Instructions })
		if i >= 0 && m.Role == strip.User {
			return blocks[i].Body
		}
	}
	return ""
}

// agyLoads reports whether this agy reads the AGENTS.md in dir by itself.
func (r *run) agyLoads(dir string) bool {
	// A private agent inherits nothing.
	if r.policy.privateAgent {
		return false
	}
	isDir := func(path string) bool { return safefile.Same(dir, path) }
	loads := slices.ContainsFunc(append(r.args.All("add-dir"), r.home.Gemini, filepath.Join(r.home.Gemini, "config")), isDir)
	// Newer versions also read from the working directory up to its repository's top.
	here, _ := os.Getwd()
	for top := stage.RepositoryRoot(here); !isDir(here) && top != "" && here != top; {
		here = filepath.Dir(here)
	}
	if loads = loads || isDir(here) && r.prober().Version().Has(agy.LoadsAgentsFile); loads {
		r.change("leave AGENTS.md out of the instructions", "this agy loads it by itself")
	}
	return loads
}

// addImages stages images where agy may read them, and names them in the prompt.
func (r *run) addImages() error {
	count := len(r.s.Images) + len(r.images)
	if count == 0 {
		return nil
	}
	if r.kind == slash {
		return fmt.Errorf("an image cannot go with a slash command; remove --image, or add --disable-slash-commands")
	}
	if r.policy.privateAgent || r.policy.providerCap {
		return fmt.Errorf("an image cannot go with a tool cap, which leaves agy no tool to open it; remove one of them")
	}
	if count > prompt.MaxImages {
		return fmt.Errorf("%d images are too many for one turn; give at most %d", count, prompt.MaxImages)
	}
	model := r.args.Get("model")
	if model == "" {
		effective, _ := r.config.Effective()
		model = effective.Model
	}
	if takes, known := effort.TakesImages(model); known && !takes {
		return fmt.Errorf("the model %q reads only text; choose one that takes images (see agy-wrap families)", model)
	}
	for _, path := range r.s.Images {
		image, err := prompt.ReadImage(path)
		if err != nil {
			return err
		}
		r.images = append(r.images, image)
	}
	folder, err := r.stage()
	if err != nil {
		return err
	}
	var paths []string
	for i, image := range r.images {
		paths = append(paths, folder.Add(fmt.Sprintf("image-%d%s", i+1, image.Ext), image.Data))
	}
	r.draft.AddFixed(frame.Images, prompt.ImagesBody(paths))
	r.change(fmt.Sprintf("name %d staged images in the prompt", count), "agy takes images only as files to read")
	return nil
}
