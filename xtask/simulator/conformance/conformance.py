"""Keeps the client and the simulator from sharing a mistake. Start it with ./run."""

import base64
import json
import os
import re
import subprocess
import tempfile
import time
import unittest
import warnings
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import quote_plus, unquote_plus

from tencentcloud.common.common_client import CommonClient
from tencentcloud.common.credential import Credential, DefaultTkeOIDCRoleArnProvider
from tencentcloud.common.exception.tencent_cloud_sdk_exception import TencentCloudSDKException
from tencentcloud.common.profile.client_profile import ClientProfile
from tencentcloud.common.profile.http_profile import HttpProfile
from tencentcloud.tcaplusdb.v20190823 import models
from tencentcloud.tcaplusdb.v20190823.tcaplusdb_client import TcaplusdbClient

from description import ACTIONS, reply_faults, request_faults

PROGRAMS = Path(os.environ["PROGRAMS"])
CLIENT_SOURCE = Path(__file__).parents[3] / "common/tencent/src"
SECRET_ID, SECRET_KEY = "simulator-secret-id", "simulator-secret-key"
REGION, CLUSTER = "ap-shanghai", "1234567890"
EXCHANGE = "AssumeRoleWithWebIdentity"
PROVIDER, ROLE = "simulator-provider", "qcs::cam::uin/100000000001:roleName/tables"
TOKEN = "simulator-header.simulator-claims.simulator-signature"
PLAYERS = {"TableGroupId": "1", "TableName": "players", "TableIdlType": "PROTO"}

# The SDK obeys these, and the simulator is on loopback.
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]


def actions_of_the_client() -> set[str]:
    """Every action that the client's source names, so that a new one cannot go unchecked."""
    source = "".join(path.read_text("utf-8") for path in CLIENT_SOURCE.rglob("*.rs"))
    return set(re.findall(r'"(\w+)"', source)) & ACTIONS


def proto(fields: str) -> str:
    return f"""syntax = "proto3";
import "tcaplusservice.optionv1.proto";
// 玩家: 100% a+b
message players {{ option (tcaplusservice.tcaplus_primary_key) = "id"; int64 id = 1; {fields} }}
"""


def new_files(text: str) -> list[dict[str, Any]]:
    content = base64.b64encode(quote_plus(text).encode()).decode()
    kind = {"FileName": "players", "FileType": "PROTO", "FileExtType": "proto"}
    return [{**kind, "FileSize": len(text.encode()), "FileContent": content}]


def text_of(file: dict[str, Any]) -> str:
    return unquote_plus(base64.b64decode(file["FileContent"]).decode())


class RecordingClient(TcaplusdbClient):
    """The SDK's models drop unknown members, so this keeps the reply as it came."""

    def call(self, *args: Any, **kwargs: Any) -> Any:
        body = super().call(*args, **kwargs)
        self.reply = json.loads(body)["Response"]
        return body


class TheVendorsSdkDrivesTheSimulator(unittest.TestCase):
    def setUp(self) -> None:
        # The SDK only warns of a member that its models lack.
        warnings.simplefilter("error", UserWarning)
        command = [str(PROGRAMS / "tcaplus-simulator"), "--listen=127.0.0.1:0", "--task-duration=0s"]
        simulator = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.addCleanup(simulator.communicate)
        self.addCleanup(simulator.terminate)
        assert simulator.stdout
        self.host = simulator.stdout.readline().strip().removeprefix("http://")
        # With an empty endpoint the SDK would call the live service.
        self.assertRegex(self.host, r"^127\.0\.0\.1:\d+$")
        self.called: set[str] = set()

    def call(
        self, action: str, credential: tuple[str, ...] = (SECRET_ID, SECRET_KEY), region: str = REGION, **members: Any
    ) -> Any:
        profile = ClientProfile(httpProfile=HttpProfile(protocol="http", endpoint=self.host))
        client = RecordingClient(Credential(*credential), region, profile)
        cluster = {"ClusterIds": [CLUSTER]} if action == "DescribeTasks" else {"ClusterId": CLUSTER}
        request = getattr(models, f"{action}Request")()
        request.from_json_string(json.dumps({**cluster, **members}))
        getattr(client, action)(request)
        self.assertEqual(reply_faults(action, client.reply), [])
        self.called.add(action)
        return client.reply

    def change(self, action: str, **members: Any) -> Any:
        [result] = self.call(action, **members)["TableResults"]
        self.assertNotIn("Error", result)
        [task] = self.call("DescribeTasks", TaskIds=result["TaskIds"] or [result["TaskId"]])["TaskInfos"]
        self.assertEqual((task["TaskType"], task["Progress"]), (action, 100))
        return result

    def tables(self, action: str = "DescribeTables") -> Any:
        return self.call(action, TableGroupIds=["1"], Offset=0, Limit=20)["TableInfos"]

    def refusal(self, **how: Any) -> Any:
        with self.assertRaises(TencentCloudSDKException) as caught:
            self.call("DescribeTables", **how)
        return caught.exception.code

    def test_a_table_goes_through_its_whole_life(self) -> None:
        self.assertEqual(self.call("DescribeTableGroups", TableGroupIds=["1", "256"])["TotalCount"], 1)
        realm: dict[str, Any] = {"TableGroupId": "256", "TableGroupName": "亚服_1"}
        self.assertEqual(self.call("CreateTableGroup", **realm)["TableGroupId"], "256")
        with self.assertRaisesRegex(TencentCloudSDKException, "DuplicateTableGroupInfo"):
            self.call("CreateTableGroup", **realm)
        by_name = [{"Name": "TableGroupName", "Value": "亚服_1"}]
        [group] = self.call("DescribeTableGroups", Filters=by_name)["TableGroups"]
        self.assertLessEqual(realm.items(), group.items())
        first = self.call("VerifyIdlFiles", TableGroupId="1", NewIdlFiles=new_files(proto("")))
        self.assertEqual([table["TableName"] for table in first["TableInfos"]], ["players"])
        capacity = {"ReservedVolume": 1, "ReservedReadQps": 80, "ReservedWriteQps": 26}
        new = {**PLAYERS, **capacity, "TableType": "GENERIC", "Memo": "mine"}
        created = self.change("CreateTables", IdlFiles=first["IdlFiles"], SelectedTables=[new])
        players = {**PLAYERS, "TableInstanceId": created["TableInstanceId"]}

        text = proto("string name = 2;")
        second = self.call("CompareIdlFiles", SelectedTables=[players], NewIdlFiles=new_files(text))
        self.change("ModifyTables", IdlFiles=second["IdlFiles"], SelectedTables=[players])
        retyped = self.call("CompareIdlFiles", SelectedTables=[players], NewIdlFiles=new_files(proto("bool name = 2;")))
        self.assertEqual(retyped["TableInfos"][0]["Error"]["Code"], "FailedOperation")
        self.change("ModifyTableQuotas", TableQuotas=[{**players, **capacity, "ReservedVolume": 2}])
        self.call("ModifyTableMemos", TableMemos=[{**players, "Memo": "yours"}])
        [table] = self.tables()
        self.assertEqual((table["Status"], table["ReservedVolume"], table["Memo"]), ("RUNNING", 2, "yours"))
        stored = self.call("DescribeIdlFileInfos", IdlFileIds=[str(table["IdlFiles"][0]["FileId"])])
        self.assertEqual(text_of(stored["IdlFileInfos"][0]), text)
        deleted = self.call("DeleteIdlFiles", IdlFiles=first["IdlFiles"] + second["IdlFiles"])["IdlFileInfos"]
        self.assertEqual([file.get("Error", {}).get("Code") for file in deleted], [None, "ResourceInUse"])

        steps = [("DeleteTables", 0, 1), ("RecoverRecycleTables", 1, 0), ("DeleteTables", 0, 1), ("DeleteTables", 0, 0)]
        for action, live, binned in steps:
            self.change(action, SelectedTables=[players])
            self.assertEqual((len(self.tables()), len(self.tables("DescribeTablesInRecycle"))), (live, binned))
        filters = [{"Name": "TaskType", "Value": "DeleteTables"}, {"Name": "Content", "Value": "TableGroup(1)"}]
        self.assertEqual(self.call("DescribeTasks", Filters=filters)["TotalCount"], 3)
        self.assertEqual(self.call("DescribeApplications", TableGroupId="1")["TotalCount"], 0)
        self.assertEqual(self.called, actions_of_the_client() - {EXCHANGE})

    def test_the_sdks_tke_login_gets_credentials_that_work(self) -> None:
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(TOKEN)
            file.flush()
            pod = {"TKE_REGION": REGION, "TKE_PROVIDER_ID": PROVIDER, "TKE_ROLE_ARN": ROLE}
            # The login has no setting for plain HTTP.
            plain = mock.patch("tencentcloud.common.credential.HttpProfile", lambda: HttpProfile(protocol="http"))
            with mock.patch.dict(os.environ, pod, TKE_WEB_IDENTITY_TOKEN_FILE=file.name), plain:
                login = DefaultTkeOIDCRoleArnProvider().get_credential()
                login.endpoint = self.host
                credential = login.get_credential_info()
        self.assertEqual(self.call("DescribeTables", credential=credential)["TotalCount"], 0)
        self.assertEqual(self.refusal(credential=credential[:2]), "AuthFailure.TokenFailure")

    def test_a_wrong_exchange_is_refused(self) -> None:
        profile = ClientProfile(httpProfile=HttpProfile(protocol="http", endpoint=self.host))
        client = CommonClient("sts", "2018-08-13", None, REGION, profile)
        right = {"ProviderId": PROVIDER, "WebIdentityToken": TOKEN, "RoleArn": ROLE, "RoleSessionName": "check"}

        def exchange(**members: Any) -> Any:
            return client.call_json(EXCHANGE, {**right, **members}, options={"SkipSign": True})["Response"]

        self.assertAlmostEqual(exchange(DurationSeconds=900)["ExpiredTime"], time.time() + 900, delta=300)
        with self.assertRaisesRegex(TencentCloudSDKException, "InvalidParameter.WebIdentityTokenError"):
            exchange(WebIdentityToken="wrong")
        with self.assertRaisesRegex(TencentCloudSDKException, "ResourceNotFound.RoleNotFound"):
            exchange(RoleArn=f"{ROLE}-2")
        with self.assertRaisesRegex(TencentCloudSDKException, "InvalidParameter.OverTimeError"):
            exchange(DurationSeconds=43201)

    def test_bad_signatures_are_refused(self) -> None:
        self.assertEqual(self.refusal(credential=(SECRET_ID, "wrong")), "AuthFailure.SignatureFailure")
        self.assertEqual(self.refusal(credential=("wrong", SECRET_KEY)), "AuthFailure.SecretIdNotFound")
        self.assertEqual(self.refusal(credential=(SECRET_ID, SECRET_KEY, "wrong")), "AuthFailure.TokenFailure")
        self.assertEqual(self.refusal(region="ap-tokyo"), "FailedOperation.RegionMismatch")
        with mock.patch("time.time", return_value=time.time() - 3600):
            self.assertEqual(self.refusal(), "AuthFailure.SignatureExpire")


class OurClientFollowsTheDescription(unittest.TestCase):
    calls: list[dict[str, Any]]

    @classmethod
    def setUpClass(cls) -> None:
        output = subprocess.check_output([PROGRAMS / "examples/record_client"], encoding="utf-8")
        cls.calls = [json.loads(line) for line in output.splitlines()]

    def test_every_request_and_reply_is_as_described(self) -> None:
        self.assertEqual({call["action"] for call in self.calls}, actions_of_the_client())
        for call in self.calls:
            with self.subTest(call["action"]):
                self.assertEqual(request_faults(call["action"], call["request"]), [])
                self.assertEqual(reply_faults(call["action"], call["reply"]), [])

    def test_files_are_encoded_as_python_encodes_them(self) -> None:
        files = [file for call in self.calls for file in call["request"].get("NewIdlFiles", [])]
        self.assertTrue(files)
        for file in files:
            self.assertEqual(new_files(text_of(file)), [{**file, "FileName": "players"}])

    def test_the_check_can_fail(self) -> None:
        request = {"Cluster": "1", "SelectedTables": [{"TableGroupId": 1, "TableName": None}]}
        self.assertCountEqual(
            request_faults("DeleteTables", request),
            [
                "DeleteTables.Cluster is unknown",
                "DeleteTables.ClusterId is missing",
                "DeleteTables.SelectedTables[0].TableGroupId is not string",
                "DeleteTables.SelectedTables[0].TableName is not string",
            ],
        )


if __name__ == "__main__":
    unittest.main()
