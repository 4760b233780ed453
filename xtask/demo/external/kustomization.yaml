apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../deploy/external
components:
  - ../../../deploy/components/tencent-cloud
  - ../../../deploy/components/servers
  - ../simulated-cloud
images:
  - name: localhost/external-operator
    newTag: demo
