package report

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// post sends a request that must be accepted. Its error leaves out the URL, which may be a secret.
func post(client *http.Client, request *http.Request) error {
	reply, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	// The connection can be used again only if the body has been read.
	_, _ = io.CopyN(io.Discard, reply.Body, 4096)
	accepted := reply.StatusCode >= 200 && reply.StatusCode < 300
	if !accepted {
		return fmt.Errorf("it replied %s", reply.Status)
	}
	return nil
}
