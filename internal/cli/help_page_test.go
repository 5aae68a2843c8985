package cli

import (
	"strconv"
	"strings"
	"testing"

	"agy-wrap/internal/view"
)

func TestHelpFitsTheScreen(t *testing.T) {
	pages := map[string]func(*helpPage){"": writeOverview}
	for _, topic := range helpTopics() {
		pages[topic.Name] = topic.write
	}
	for _, node := range append(commandTree().Leaves(false), commandTree().Children...) {
		pages[commandName(node)] = func(page *helpPage) { writeCommand(page, node) }
	}
	for name, write := range pages {
		for _, width := range []int{60, 80} {
			t.Run(name+strconv.Itoa(width), func(t *testing.T) {
				page := helpPage{screen: view.Screen{Width: width}}
				write(&page)
				if lines := strings.Count(page.String(), "\n"); width == 80 && lines > 50 && name != "settings" {
					t.Errorf("it has %d lines", lines)
				}
				for line := range strings.SplitSeq(page.String(), "\n") {
					if view.Width(line) > width {
						t.Errorf("it has the line %q", line)
					}
				}
			})
		}
	}
}
