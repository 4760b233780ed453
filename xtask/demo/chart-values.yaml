# The chart on kind, against the Service of simulator.yaml. The extra* values stand in for TKE's pod-identity-webhook.
image:
  tag: demo
tencent:
  endpoint: http://10.96.0.100
  stsEndpoint: http://10.96.0.100
  identity:
    roleArn: qcs::cam::uin/100000000001:roleName/tables
    namespaces: [default]
extraEnv:
  - {name: TKE_REGION, value: ap-shanghai}
  - {name: TKE_PROVIDER_ID, value: simulator-provider}
  - {name: TKE_ROLE_ARN, value: "qcs::cam::uin/100000000001:roleName/tables"}
  - {name: TKE_WEB_IDENTITY_TOKEN_FILE, value: /var/run/secrets/tke/token}
podAnnotations:
  token: simulator-header.simulator-claims.simulator-signature
extraVolumes:
  - name: token
    downwardAPI:
      items:
        - path: token
          fieldRef:
            fieldPath: metadata.annotations['token']
extraVolumeMounts:
  - {name: token, mountPath: /var/run/secrets/tke, readOnly: true}
