package page

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// A browser is one tab of a headless Chromium.
type browser struct {
	*harness.Bed
	tab     context.Context
	address string

	mu sync.Mutex
	// faults are the errors on its console, and its requests to anywhere else.
	faults []string
}

func findChromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// newBrowser skips the test if there is no Chromium.
func newBrowser(b *harness.Bed, address string) *browser {
	b.Helper()
	if findChromium() == "" {
		b.Skip("there is no Chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium()),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Chromium does not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	limited, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	allocator, stopAllocator := chromedp.NewExecAllocator(limited, options...)
	tab, closeTab := chromedp.NewContext(allocator)
	br := &browser{Bed: b, tab: tab, address: address}
	b.Cleanup(func() {
		closeTab()
		stopAllocator()
		cancel()
	})
	br.do(chromedp.EmulateViewport(1280, 900))
	b.Must(chromedp.Listen(tab, br.noteEvent))
	return br
}

func (br *browser) noteEvent(event any) {
	br.mu.Lock()
	defer br.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(event.Request.URL, br.address) {
			br.faults = append(br.faults, "a request for "+event.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		br.faults = append(br.faults, event.ExceptionDetails.Text)
	case *log.EventEntryAdded:
		if event.Entry.Level == log.EntryLevelError {
			br.faults = append(br.faults, event.Entry.Text)
		}
	}
}

func (br *browser) expectNoFaults() {
	br.Helper()
	br.mu.Lock()
	defer br.mu.Unlock()
	br.Equal("faults in the browser", br.faults, "[]")
}

func (br *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	br.Helper()
	br.Must(chromedp.Do(br.tab, steps...))
}

// navigate takes steps that lead to another page, and waits for that.
func (br *browser) navigate(steps ...chromedp.Action[chromedp.Void]) {
	br.Helper()
	_, err := chromedp.RunResponse(br.tab, steps...)
	br.Must(err)
}

func (br *browser) open(view string) {
	br.Helper()
	br.navigate(chromedp.Navigate(br.address + view))
}

// press clicks the link or the button with that text or label.
func (br *browser) press(name string) {
	br.Helper()
	br.navigate(chromedp.Click(fmt.Sprintf(`//*[self::a or self::button][@aria-label=%[1]q or text()=%[1]q]`, name)))
}

// value returns that of a JavaScript expression, as text.
func (br *browser) value(expression string) string {
	br.Helper()
	text, err := chromedp.Run(br.tab, chromedp.Evaluate[string]("String("+expression+")"))
	br.Must(err)
	return text
}

// awaitText waits until the page shows all of the texts, without loading it again.
func (br *browser) awaitText(parts ...string) {
	br.Helper()
	br.Must(testbed.Poll(br.Ctx, time.Minute, func() error {
		shown := br.value("document.body.innerText")
		for _, part := range parts {
			if !strings.Contains(shown, part) {
				return fmt.Errorf("%q is missing from:\n%s", part, shown)
			}
		}
		return nil
	}))
}

func (br *browser) text() string {
	return br.value("document.body.innerText")
}

// awaitValue gives the page time for a few of its refreshes.
func (br *browser) awaitValue(get func() any, want any) {
	br.Helper()
	br.Must(testbed.Poll(br.Ctx, time.Minute, func() error { return harness.Want(br.text(), get(), want) }))
}

func (br *browser) awaitNoText(part string) {
	br.Helper()
	br.awaitValue(func() any { return strings.Contains(br.text(), part) }, false)
}

// choose sets the first menu with that label.
func (br *browser) choose(label, value string) {
	br.Helper()
	br.value(fmt.Sprintf(`document.querySelector('select[aria-label=%q]').value = %q`, label, value))
}

// cell returns the first of a column.
func (br *browser) cell(head string) string {
	br.Helper()
	return br.value(fmt.Sprintf(`document.querySelector('td[data-head=%q]').innerText`, head))
}

func (br *browser) preferColours(scheme string) {
	br.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(br.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	br.Must(err)
}

// screenshot saves the whole page in the folder that UPKEEP_TEST_SCREENSHOTS names, if it does.
func (br *browser) screenshot(name string) {
	br.Helper()
	if folder := os.Getenv("UPKEEP_TEST_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(br.tab, chromedp.FullScreenshot(100))
		br.Must(err)
		br.Must(os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644))
	}
}
