# Twenty realms in three waves. Put in your own region and cluster, and create the Secret first.
target:
  region: ap-shanghai
  clusterId: "1234567890"
  credentialsSecretRef: {name: tencent-cloud}
  tableGroupName: $(REALM)

# Short soaks, to be watched. A real one is as long as it takes you to notice trouble, such as 10m.
waves:
  - {name: canary, soak: 2s}
  - {name: early, soak: 2s}
  - {name: rest}

realms:
  - {name: realm01, tableGroupId: "2001", wave: canary}
  - {name: realm02, tableGroupId: "2002", wave: early}
  - {name: realm03, tableGroupId: "2003", wave: early}
  - {name: realm04, tableGroupId: "2004", wave: early}
  - {name: realm05, tableGroupId: "2005", wave: early}
  - {name: realm06, tableGroupId: "2006", wave: rest}
  - {name: realm07, tableGroupId: "2007", wave: rest}
  - {name: realm08, tableGroupId: "2008", wave: rest}
  - {name: realm09, tableGroupId: "2009", wave: rest}
  - {name: realm10, tableGroupId: "2010", wave: rest}
  - {name: realm11, tableGroupId: "2011", wave: rest}
  - {name: realm12, tableGroupId: "2012", wave: rest}
  - {name: realm13, tableGroupId: "2013", wave: rest}
  - {name: realm14, tableGroupId: "2014", wave: rest}
  - {name: realm15, tableGroupId: "2015", wave: rest}
  - {name: realm16, tableGroupId: "2016", wave: rest}
  - {name: realm17, tableGroupId: "2017", wave: rest}
  - {name: realm18, tableGroupId: "2018", wave: rest}
  - {name: realm19, tableGroupId: "2019", wave: rest}
  - {name: realm20, tableGroupId: "2020", wave: rest}
