# A racing game's tables, kept in a ConfigMap that something else manages.
# After an edit of the ConfigMap alone, wait with `kubectl tcaplus wait`. For other tools, copy samples/kustomize instead.
apiVersion: v1
kind: ConfigMap
metadata:
  name: racing-tables
data:
  car.proto: |
    syntax = "proto3";
    package racing;

    // No primary key, so this is a structure and not a table.
    message Car {
      uint32 model = 1;
      string paint = 2;
      repeated uint32 upgrades = 3;
    }
  driver.proto: |
    syntax = "proto3";
    package racing;

    import "tcaplusservice.optionv1.proto";
    import "car.proto";

    message Driver {
      option (tcaplusservice.tcaplus_primary_key) = "driver_id";

      uint64 driver_id = 1;
      string name = 2;
      repeated Car garage = 3;
      string motto = 4;
    }

    message BestLap {
      option (tcaplusservice.tcaplus_primary_key) = "driver_id,track_id";
      option (tcaplusservice.tcaplus_index) = "by_driver(driver_id)";

      uint64 driver_id = 1;
      uint32 track_id = 2;
      uint32 millis = 3;
      Car car = 4;
    }

    // The latest 50 races of each driver.
    message RaceHistory {
      option (tcaplusservice.tcaplus_primary_key) = "driver_id";
      option (tcaplusservice.tcaplus_customattr) = "TableType=LIST;ListNum=50";

      uint64 driver_id = 1;
      uint32 track_id = 2;
      uint32 place = 3;
      int64 finished_at = 4;
    }
---
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: racing
spec:
  configMapRef:
    name: racing-tables
