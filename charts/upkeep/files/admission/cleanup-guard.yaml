# Only cleanup may announce a deletion, and it may change nothing else. Anyone may remove an announcement, which is then made anew.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-cleanup-announcement}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: [CREATE, UPDATE]}
    excludeResourceRules:
    - {apiGroups: ['', events.k8s.io], apiVersions: ['*'], resources: [events], operations: [CREATE]}
  matchConditions:
  - name: has-an-announcement
    expression: >-
      object.?metadata.?annotations[?'upkeep.dev/deleting-at'].hasValue() || object.?metadata.?labels[?'upkeep.dev/announced'].hasValue()
  variables:
  - name: time
    expression: object.metadata.?annotations[?'upkeep.dev/deleting-at'].orValue('')
  - name: seal
    expression: object.metadata.?labels[?'upkeep.dev/announced'].orValue('')
  - name: setsTime
    expression: >-
      variables.time != '' && (oldObject == null || variables.time != oldObject.metadata.?annotations[?'upkeep.dev/deleting-at'].orValue(''))
  # cleanup goes by an announcement only if its label starts with the object's own UID.
  - name: setsSeal
    expression: >-
      oldObject != null && variables.seal.startsWith(object.metadata.uid) &&
      variables.seal != oldObject.metadata.?labels[?'upkeep.dev/announced'].orValue('')
  # Controllers, restores and rollbacks copy annotations. Such a copy counts for nothing, and must not make them fail.
  - name: isCopy
    expression: >-
      has(object.metadata.ownerReferences) ||
      variables.seal != '' && (oldObject == null || !variables.seal.startsWith(object.metadata.uid)) ||
      oldObject != null && request.resource.group == 'apps' && request.resource.resource == 'deployments' &&
        object.spec.template != oldObject.spec.template
  # The second case is `upkeep run` with an administrator's kubeconfig, or an account that an overlay has renamed.
  - name: isCleanup
    expression: >-
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:upkeep-cleanup$') ||
      request.?options.?fieldManager.orValue('') == 'upkeep' &&
        authorizer.group('upkeep.dev').resource('clustercleanuppolicies').subresource('status').check('update').allowed()
  validations:
  - expression: "!variables.setsSeal && (!variables.setsTime || variables.isCopy) || variables.isCleanup"
    message: >-
      only Upkeep's cleanup may set upkeep.dev/deleting-at and upkeep.dev/announced; leave them out.
      To put a deletion off, use upkeep extend
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-cleanup-announcement}
spec: {policyName: upkeep-cleanup-announcement, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: upkeep-cleanup-guard}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: [UPDATE]}
    excludeResourceRules:
    - apiGroups: [sources.knative.dev]
      apiVersions: ['*']
      resources: [pingsources]
      resourceNames: [upkeep-alarm-cleanup]
      operations: [UPDATE]
  matchConditions:
  # As for scale, an account with upkeep in its name is cleanup's if it has cleanup's role. One that is scale's too,
  # like the standalone account, is left to scale's guard, which covers all but what is cluster-scoped.
  - name: by-cleanup
    expression: >-
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:upkeep-cleanup$') ||
      request.userInfo.username.matches('^system:serviceaccount:[^:]+:.*upkeep') &&
        (request.resource.resource == 'namespaces' ||
         !authorizer.group('upkeep.dev').resource('clusterscaleschedules').subresource('status').check('update').allowed()) &&
        [authorizer.group('upkeep.dev').resource('clustercleanuppolicies').subresource('status')]
          .all(status, status.check('update').allowed() && !status.check('delete').allowed())
  validations:
  - expression: >-
      [object, oldObject].all(o, o.all(k, k == 'metadata' || k in object && k in oldObject && object[k] == oldObject[k])) &&
      [[object.metadata.?labels.orValue({}), oldObject.metadata.?labels.orValue({})]].all(m,
        m.all(side, side.all(k, k == 'upkeep.dev/announced' || m[0][?k] == m[1][?k]))) &&
      [[object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})]].all(m,
        m.all(side, side.all(k, k == 'upkeep.dev/deleting-at' || m[0][?k] == m[1][?k]))) &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
    message: >-
      cleanup may change nothing but its announcement, and this write changes more.
      If a mutating webhook added that, exempt Upkeep's account from the webhook
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: upkeep-cleanup-guard}
spec: {policyName: upkeep-cleanup-guard, validationActions: [Deny]}
