# Sends the operator's cloud calls to the Service of ../simulator.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: TCAPLUS_TENCENT_ENDPOINT
          value: http://10.96.0.100
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: TCAPLUS_TENCENT_STS_ENDPOINT
          value: http://10.96.0.100
