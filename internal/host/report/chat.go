package report

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// chatOutcomes are those that somebody should act on. A function reports each once, when it comes about.
var chatOutcomes = []string{"Failed", "Stale", "Unrestorable", "Announced"}

// chatEscaper keeps a message inside its code block. Slack reads mentions and links in angle brackets even there.
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// A chat is a webhook that takes Slack's messages.
type chat struct{ url string }

type chatMessage struct {
	Text string `json:"text"`
	// These stop Slack from making a link of a bare address, and from fetching it.
	Parse       string `json:"parse"`
	UnfurlLinks bool   `json:"unfurl_links"`
}

// destination joins the records that are waiting, since Slack takes about one message a second.
func (c chat) destination() destination {
	return destination{name: "a chat webhook", workers: 1, batchSize: 10, takes: isForChat, send: c.send}
}

func isForChat(rec *record) bool {
	return slices.Contains(chatOutcomes, rec.Name)
}

func (c chat) send(ctx context.Context, batch []*record) error {
	var texts []string
	for _, rec := range batch {
		texts = append(texts, chatText(rec))
	}
	body, err := json.Marshal(chatMessage{Text: strings.Join(texts, "\n"), Parse: "none"})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	return post(http.DefaultClient, request)
}

// chatText puts all that a user may have written in a code block, where @channel and the like are only text.
func chatText(rec *record) string {
	name := path.Join(rec.about.Namespace, rec.about.Name)
	if rec.ForTeam != "" {
		name = rec.about.Name
	}
	detail := strings.TrimSpace(fmt.Sprintf("%s %s: %s\n%s", rec.about.Kind, name, rec.Message, rec.Advice))
	return fmt.Sprintf("Upkeep %s: %s\n```\n%s\n```", rec.function, strings.ToLower(rec.Name), chatEscaper.Replace(detail))
}
