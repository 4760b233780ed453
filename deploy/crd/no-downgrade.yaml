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
