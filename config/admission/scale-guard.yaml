# RBAC cannot grant a patch of one field, so this holds scale to sizes and to
# upkeep.dev/ metadata. It lists what may change: guarding the pod template would
# not do, since even an annotation can roll a Deployment back to another image.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-scale-guard}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: [UPDATE], scope: Namespaced}
    excludeResourceRules:
    - {apiGroups: [coordination.k8s.io, upkeep.dev], apiVersions: ['*'], resources: ['*'], operations: [UPDATE]}
    - {apiGroups: [sources.knative.dev], apiVersions: ['*'], resources: [pingsources], operations: [UPDATE]}
    - {apiGroups: [batch], apiVersions: ['*'], resources: [jobs], operations: [UPDATE]}
  matchConditions:
  - name: by-scale
    # An overlay may move or rename the accounts. So any with upkeep in its name is scale's if it has scale's role,
    # which alone gives update, and not delete, on a status.
    # The standalone account is also backup's, which edits the owners of its backups.
    expression: >-
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:upkeep-scale$') ||
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:.*upkeep') &&
        !oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'BackupSchedule') &&
        (request.userInfo.username == 'system:serviceaccount:upkeep-system:upkeep' ||
         [authorizer.group('upkeep.dev').resource('scaleschedules').subresource('status').namespace(request.namespace)]
           .all(status, status.check('update').allowed() && !status.check('delete').allowed()))
  variables:
  - name: kind
    expression: request.resource.resource + '.' + request.resource.group
  # The fields at the top of the spec that may change. Table fields is generated.
  - name: sizes
    expression: >-
      {
        'deployments.apps': ['replicas'],
        'statefulsets.apps': ['replicas'],
        'horizontalpodautoscalers.autoscaling': ['minReplicas', 'maxReplicas'],
        'cronjobs.batch': ['suspend'],
        'scaledobjects.keda.sh': ['minReplicaCount', 'maxReplicaCount'],
        'clusters.postgresql.cnpg.io': ['instances']
      }[?variables.kind].orValue([]) +
      (request.resource.group == 'autoscaling' &&
        oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion.startsWith('upkeep.dev/')) ? ['metrics', 'behavior'] : [])
  # The annotations that may change, besides Upkeep's own. Table annotations is generated.
  - name: annotations
    expression: >-
      {
        'daemonsets.apps': ['deprecated.daemonset.template.generation'],
        'scaledobjects.keda.sh': ['autoscaling.keda.sh/paused-replicas'],
        'clusters.postgresql.cnpg.io': ['cnpg.io/hibernation'],
        'revisions.serving.knative.dev': ['autoscaling.knative.dev/min-scale', 'autoscaling.knative.dev/max-scale', 'autoscaling.knative.dev/activation-scale']
      }[?variables.kind].orValue([])
  # Table prefixes is generated.
  - name: ownPrefix
    expression: >-
      {
        'revisions.serving.knative.dev': 'autoscaling.knative.dev/upkeep-'
      }[?variables.kind].orValue('upkeep.dev/')
  - name: sleepPath
    expression: >-
      object.metadata.?annotations[?'upkeep.dev/sleep-path'].or(oldObject.metadata.?annotations[?'upkeep.dev/sleep-path']).orValue('')
  # The way from the spec to one more field that may change. An install declares a sleep path as a verb on the kind.
  # Table paths is generated.
  - name: path
    expression: >-
      {
        'daemonsets.apps': ['template', 'spec', 'nodeSelector', 'upkeep.dev/asleep']
      }[?variables.kind].orValue(
      variables.sleepPath.startsWith('.spec.') && size(variables.sleepPath.split('.')) <= 6 && request.resource.group.contains('.') &&
        authorizer.requestResource.check('sleep:' + variables.sleepPath).allowed() ? variables.sleepPath.substring(6).split('.') : [])
  # Each of these is a pair, from the new object and the old: the spec, and then each step along that path.
  - name: depth0
    expression: "[object.?spec.orValue({}), oldObject.?spec.orValue({})]"
  - name: depth1
    expression: variables.depth0.map(o, o[?variables.path[0]].orValue({}))
  - name: depth2
    expression: variables.depth1.map(o, o[?variables.path[1]].orValue({}))
  - name: depth3
    expression: variables.depth2.map(o, o[?variables.path[2]].orValue({}))
  - name: steps
    expression: >-
      [0, 1, 2, 3].filter(i, i == 0 || i < size(variables.path)).map(i,
        i == 0 ? variables.depth0 : i == 1 ? variables.depth1 : i == 2 ? variables.depth2 : variables.depth3)
  validations:
  - expression: >-
      [0, 1, 2, 3].all(i, i >= size(variables.steps) || variables.steps[i].all(side, side.all(k,
        i == 0 && k in variables.sizes || i < size(variables.path) && k == variables.path[i] ||
        variables.steps[i][0][?k] == variables.steps[i][1][?k]))) &&
      (size(variables.path) == 0 || variables.steps[size(variables.path) - 1].all(side,
        [side[?variables.path[size(variables.path) - 1]].orValue('')].all(value, type(value) != map && type(value) != list))) &&
      [object, oldObject].all(o, o.all(k, k in ['metadata', 'spec', 'status'] || k in object && k in oldObject && object[k] == oldObject[k]))
    message: >-
      scale may change nothing but sizes, and this write changes more.
      If a mutating webhook added that, exempt Upkeep's account from the webhook, or deploy the object again so that it has the addition already
    reason: Forbidden
  - expression: >-
      [[object.metadata.?labels.orValue({}), oldObject.metadata.?labels.orValue({})]].all(m,
        m.all(side, side.all(k, k.startsWith(variables.ownPrefix) || m[0][?k] == m[1][?k]))) &&
      [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].all(m,
        m.all(side, side.all(k, k.startsWith(variables.ownPrefix) || k in variables.annotations || m[0][?k] == m[1][?k]))) &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
    message: >-
      scale may change no metadata but upkeep.dev/ labels and annotations, and this write changes more.
      If a mutating webhook added that, exempt Upkeep's account from the webhook, or deploy the object again so that it has the addition already
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-scale-guard}
spec: {policyName: upkeep-scale-guard, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-scale-autoscalers}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [autoscaling], apiVersions: ['*'], resources: [horizontalpodautoscalers], operations: [CREATE, DELETE]}
  matchConditions:
  - name: by-scale
    expression: >-
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:upkeep-scale$') ||
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:.*upkeep') &&
        (request.userInfo.username == 'system:serviceaccount:upkeep-system:upkeep' ||
         [authorizer.group('upkeep.dev').resource('scaleschedules').subresource('status').namespace(request.namespace)]
           .all(status, status.check('update').allowed() && !status.check('delete').allowed()))
  validations:
  - expression: >-
      (object == null ? oldObject : object).metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion.startsWith('upkeep.dev/'))
    message: scale may create and delete only the autoscalers of its schedules
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-scale-autoscalers}
spec: {policyName: upkeep-scale-autoscalers, validationActions: [Deny]}
