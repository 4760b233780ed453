# The API server drops every field that its CRD lacks. So an older CRD, as from `helm rollback` or a second install
# from an older checkout, is refused.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tcaplus-no-downgrade
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [customresourcedefinitions]
        resourceNames: [tcaplus.example.blazehu.com]
  variables:
    - name: fields
      expression: object.metadata.?annotations[?'example.blazehu.com/fields'].orValue('').split(' ')
    - name: dropped
      expression: >-
        oldObject.metadata.?annotations[?'example.blazehu.com/fields'].orValue('').split(' ')
        .filter(field, field != '' && !(field in variables.fields))
  validations:
    - expression: size(variables.dropped) == 0
      message: >-
        this CRD is older than the cluster's, and resources would lose the fields that it lacks. Leave the CRD as it is;
        with Helm, upgrade to the older chart with crd.install=false
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tcaplus-no-downgrade
spec:
  policyName: tcaplus-no-downgrade
  validationActions: [Deny]
---
# A refused `helm rollback` still starts the older operators, which would drop status.record and ignore its spent ids.
# They write status before they change a table, so this stops them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tcaplus-keep-record
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [example.blazehu.com]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [tcaplus/status]
  validations:
    - expression: >-
        object.?status.?record.hasValue() || !oldObject.?status.?record.hasValue() ||
        !(request.options.?fieldManager.orValue('') in ['owned-operator', 'external-operator'])
      message: this operator is older than the one that wrote status.record, and would drop it. Upgrade the operator
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tcaplus-keep-record
spec:
  policyName: tcaplus-keep-record
  validationActions: [Deny]
