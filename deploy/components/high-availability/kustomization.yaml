# Runs a standby beside the leader, on another node if there is one, and never evicts both at once.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - disruption-budget.yaml
patches:
  - target:
      kind: Deployment
      annotationSelector: example.blazehu.com/part-of=operator
    patch: |
      - {op: replace, path: /spec/replicas, value: 2}
      - op: add
        path: /spec/template/spec/topologySpreadConstraints
        value:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {}
# The name, namespace and selector are those of the overlay's one Deployment.
replacements:
  - source: {kind: Deployment, fieldPath: metadata.name}
    targets:
      - select: {kind: PodDisruptionBudget}
        fieldPaths: [metadata.name]
  - source: {kind: Deployment, fieldPath: metadata.namespace}
    targets:
      - select: {kind: PodDisruptionBudget}
        fieldPaths: [metadata.namespace]
  - source: {kind: Deployment, fieldPath: spec.selector}
    targets:
      - select: {kind: PodDisruptionBudget}
        fieldPaths: [spec.selector]
      - select: {kind: Deployment}
        fieldPaths: [spec.template.spec.topologySpreadConstraints.0.labelSelector]
