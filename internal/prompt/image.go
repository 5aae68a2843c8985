package prompt

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/stage"
)

// The limits on a turn's images.
const (
	MaxImageBytes = 20 << 20
	MaxImages     = 32
)

// An Image is a picture of a type that the models take.
type Image struct {
	Data []byte
	// Ext is the file name extension that fits the data, whatever it was saved as.
	Ext string
}

func readImages(paths []string) ([]Image, error) {
	var images []Image
	for _, path := range paths {
		data, err := safefile.Read(path, MaxImageBytes)
		if err != nil {
			return nil, fileError(path, err)
		}
		image, err := newImage(data, path)
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}

// newImage checks an image by its content; name stands for it in errors.
func newImage(data []byte, name string) (Image, error) {
	kind, _, _ := strings.Cut(http.DetectContentType(data), ";")
	switch {
	case len(data) == 0:
		return Image{}, fmt.Errorf("%s is empty", name)
	case len(data) > MaxImageBytes:
		return Image{}, &safefile.TooLargeError{Name: name, Limit: MaxImageBytes}
	case kind == "image/png", kind == "image/jpeg", kind == "image/gif", kind == "image/webp":
		return Image{data, "." + strings.TrimPrefix(kind, "image/")}, nil
	}
	return Image{}, fmt.Errorf("%s holds %s; convert it to a PNG, JPEG, GIF or WebP image", name, kind)
}

// stageImages returns a chat's images, and then those of in, as files of the
// private folder.
func stageImages(images []Image, in Input, o Options) ([]stage.File, error) {
	count := len(images) + in.ImageCount
	switch {
	case count == 0:
		return nil, nil
	case o.Capped:
		return nil, errors.New("an image cannot go with a tool cap, which leaves agy no tool to open it; remove one of them")
	case o.Lean:
		return nil, errors.New("a lean agent has no tool to open an image; remove it, or start a conversation without --lean")
	case count > MaxImages:
		return nil, fmt.Errorf("%d images are too many for one turn; give at most %d", count, MaxImages)
	case in.ImageCount > 0:
		given, err := in.Images()
		if err != nil {
			return nil, err
		}
		images = slices.Concat(images, given)
	}
	folder, err := o.Folder()
	if err != nil {
		return nil, err
	}
	files := make([]stage.File, len(images))
	for i, image := range images {
		files[i] = stage.File{Path: filepath.Join(folder, fmt.Sprintf("image-%d%s", i+1, image.Ext)), Data: image.Data}
	}
	return files, nil
}

// imagesBody is the block that points the model at staged images.
func imagesBody(files []stage.File) string {
	lines := []string{"The message below comes with these images. Open each with your file tool before you answer."}
	for _, file := range files {
		lines = append(lines, file.Path)
	}
	return strings.Join(lines, "\n")
}
