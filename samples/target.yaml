# Creates real tables, which are billed. It needs the tencent-cloud component, your own ids below, and:
#
#   kubectl create secret generic tencent-cloud \
#     --from-literal=TENCENTCLOUD_SECRET_ID=... --from-literal=TENCENTCLOUD_SECRET_KEY=...
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: guilds
spec:
  # A revert leaves the fields and tables that it takes out in place, with their data.
  removalPolicy: Keep
  target:
    region: ap-shanghai
    clusterId: "1234567890"
    tableGroupId: "1"
    credentialsSecretRef:
      name: tencent-cloud
    # Deleting the resource leaves its tables. Recycle bins them once that is approved, and Ephemeral without asking.
    deletionPolicy: Retain
  configMapTemplate:
    name: guilds-tables
    data:
      guild.proto: |
        syntax = "proto3";
        package guilds;

        import "tcaplusservice.optionv1.proto";

        message Guild {
          option (tcaplusservice.tcaplus_primary_key) = "guild_id";

          uint64 guild_id = 1;
          string name = 2;
          repeated uint64 members = 3;
        }

        message GuildChat {
          option (tcaplusservice.tcaplus_primary_key) = "guild_id";
          option (tcaplusservice.tcaplus_customattr) = "TableType=LIST;ListNum=500";

          uint64 guild_id = 1;
          uint64 sender = 2;
          string text = 3;
        }
