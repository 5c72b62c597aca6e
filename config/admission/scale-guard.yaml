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
  - name: sizes
    expression: >-
      request.resource.group == 'apps' ? ['replicas'] :
      request.resource.group == 'batch' ? ['suspend'] :
      request.resource.group != 'autoscaling' ? [] :
      oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion.startsWith('upkeep.dev/'))
        ? ['minReplicas', 'maxReplicas', 'metrics', 'behavior'] : ['minReplicas', 'maxReplicas']
  validations:
  - expression: >-
      [[object.?spec.orValue({}), oldObject.?spec.orValue({})]].all(s,
        s[0].all(k, k in variables.sizes || k in s[1] && s[0][k] == s[1][k]) && s[1].all(k, k in variables.sizes || k in s[0])) &&
      [object, oldObject].all(o, o.all(k, k in ['metadata', 'spec', 'status'] || k in object && k in oldObject && object[k] == oldObject[k]))
    message: >-
      scale may change nothing but sizes, and this write changes more.
      If a mutating webhook added that, exempt Upkeep's account from the webhook, or deploy the object again so that it has the addition already
    reason: Forbidden
  - expression: >-
      [[object.metadata.?labels.orValue({}), oldObject.metadata.?labels.orValue({})],
       [object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].all(m,
        m.all(side, side.all(k, k.startsWith('upkeep.dev/') || m[0][?k] == m[1][?k]))) &&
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
