package chaos

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

// A sendFunc passes a request to the API server, and reports whether the server accepted it.
// Each judge calls it once, so that it can look at the cluster both before and after the write.
type sendFunc func() (accepted bool)

// watchedResources are those whose other writes come back to Upkeep as events.
var watchedResources = map[string]kube.Resource{
	"jobs":            kube.Jobs,
	"backupschedules": policy.BackupSchedules,
	"scaleschedules":  policy.ScaleSchedules,
}

var namespacedPath = regexp.MustCompile(`/namespaces/([^/]+)/(\w+)(?:/([^/]+))?`)

// parsePath returns empty strings for the parts that the path does not have.
func parsePath(path string) (namespace, resource, name string) {
	match := namespacedPath.FindStringSubmatch(path)
	if match == nil {
		return "", "", ""
	}
	return match[1], match[2], match[3]
}

// forward passes a request to the API server. A write in the test's namespace goes through the judge for its kind.
func (f *faultInjector) forward(r *http.Request, body []byte, server http.Handler, isFrozen bool) *httptest.ResponseRecorder {
	namespace, resource, name := parsePath(r.URL.Path)
	isDryRun := r.URL.Query().Has("dryRun")
	isInEnvironment := f.environment != nil && namespace == f.environment.NS
	isJudged := testbed.IsWrite(r) && (namespace == f.NS || isInEnvironment) && !isDryRun
	if isJudged && f.stripPreconditions && r.Method == http.MethodDelete {
		body = []byte(`{"propagationPolicy": "Background"}`)
	}

	reply := httptest.NewRecorder()
	var send sendFunc = func() (accepted bool) {
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.ContentLength = int64(len(body))
		server.ServeHTTP(reply, r)
		return reply.Code/100 == 2
	}
	if !isJudged {
		send()
		return reply
	}

	var job batchv1.Job
	if resource == "jobs" && r.Method == http.MethodPost {
		_ = json.Unmarshal(body, &job)
		name = job.Name
	}
	defer f.lock(groupsOf(resource, name, isInEnvironment)...)()
	now := f.serverTime()
	onHub := f.cluster == hub
	if isFrozen && onHub && !isInEnvironment {
		send = f.judgeInFreeze(r.Method, resource, name, send)
	}
	switch route := r.Method + " " + resource; {
	case route == "PATCH configmaps":
		f.judgeAnnouncement(configMaps.Ref(namespace, name), now, send)
	case route == "DELETE configmaps":
		f.judgeExpiry(configMaps.Ref(namespace, name), now, send)
	case route == "DELETE pods":
		f.judgePodDeletion(name, now, send)
	case isInEnvironment && len(groupsOf(resource, name, true)) > 0:
		f.judgeStage(resource, now, send)
	case route == "POST jobs":
		f.judgeJobCreation(f.cluster, &job, send)
	case route == "DELETE jobs" && onHub:
		f.judgeJobDeletion(name, now, send)
	case route == "PATCH jobs" && onHub:
		f.judgeLabelling(name, send)
	case route == "PATCH deployments" && name == sleeperName:
		f.judgeSleeper(send)
	case route == "DELETE volumesnapshots":
		f.judgeSnapshotDeletion(name, send)
	case route == "PATCH statefulsets":
		f.judgeVolumes(send)
	case route == "PATCH dsworkers":
		f.judgeOriginalSize("custom resource", workers, name, workerOriginalSize, send)
	case route == "PATCH horizontalpodautoscalers":
		f.judgeOriginalSize("autoscaler", kube.Autoscalers, name, autoscalerOriginalBounds, send)
	case route == "PATCH deployments" && name != autoscaledName:
		f.judgeResize(name, now, send)
	default:
		accepted := send()
		watched, isWatched := watchedResources[resource]
		if accepted && onHub && isWatched {
			f.sendChangeEvent(watched, name)
		}
	}
	return reply
}
